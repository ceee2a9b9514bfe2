"""The underscored attributes of MXNet's modules that its tutorials and scripts use."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from addback.core.errors import MXNetError
from addback.executor.bound_arrays import BoundArrays


def _derived(get: Callable[[Any], Any]) -> Any:
    """An attribute that follows from the module. A subclass may assign it the value that it has."""

    def check(module: Any, value: Any) -> None:
        current = get(module)
        given = list(value) if isinstance(value, tuple) else value
        if given is not current and not (isinstance(current, list | str) and given == current):
            raise MXNetError("this attribute follows from the module's arguments and cannot be set")

    return property(get, check)


def _values(group: int) -> Any:
    """The parameters (0) or auxiliary states (1) themselves, so that an edit reaches the module."""

    def get(module: Any) -> Any:
        if module._loaded is not None:
            return module._loaded[group]
        return BoundArrays(module._params()[group]) if module.params_initialized else None

    def assign(module: Any, values: Any) -> None:
        groups: list[Any] = list(module._loaded or ({}, {}))
        groups[group] = values or {}
        if module.binded:
            module.set_params(*groups, allow_missing=True, allow_extra=True)
        elif values is not None:
            module._preload(*groups)

    return property(get, assign)


def _of_trainer(name: str) -> Any:
    return property(
        lambda module: module._trainer and getattr(module._trainer, name),
        lambda module, value: setattr(module._require_trainer(), name, value),
    )


class ScriptAttributes:
    """Those of `Module`. The arrays of `_exec_group` are at the end of `ExecutorGroup`."""

    _symbol: Any = _derived(lambda m: m._network.symbol)
    _data_names = _derived(lambda m: list(m._network.data_names))
    _label_names = _derived(lambda m: list(m._network.label_names))
    _state_names = _derived(lambda m: list(m._network.state_names))
    _output_names = _derived(lambda m: list(m._network.output_names))
    _param_names = _derived(lambda m: list(m._default.param_names))
    _aux_names = _derived(lambda m: list(m._default.aux_names))
    _fixed_param_names = _derived(lambda m: list(m._fixed))
    _data_shapes = _derived(lambda m: m._group and m._group.data_shapes)
    _label_shapes = _derived(lambda m: m._group and m._group.label_shapes)
    _arg_params, _aux_params = _values(0), _values(1)
    _optimizer, _updater = _of_trainer("optimizer"), _of_trainer("updater")
    _preload_opt_states = property(
        lambda m: m._states_file, lambda m, path: setattr(m, "_states_file", path)
    )
    _grad_req: Any = None  # as `bind` was given it
    # A module has one copy of each parameter and updates it itself, so none is ever out of date.
    _kvstore: Any = None
    _update_on_kvstore = _params_dirty = False

    def _sync_params_from_devices(self) -> None:
        """There is nothing to fetch."""


class BucketAttributes:
    """Those of `BucketingModule`, which in MXNet holds a `Module` for each bucket."""

    _curr_bucket_key = _derived(lambda m: m._group and m._current_key)
    _curr_module = _derived(lambda m: m._group and _Bucket(m, m._current_key))
    _buckets = _derived(lambda m: {key: _Bucket(m, key) for key in m._keys})


class _Bucket:
    """A bucket as a `Module`: its own symbol, and for all else the bucketing module."""

    _OF_LATEST_BATCH = ("get_outputs", "get_input_grads", "forward", "backward", "update_metric")

    def __init__(self, module: Any, key: Any) -> None:
        self._module, self._key = module, key
        self.symbol = self._symbol = module._bucket(key).symbol

    def save_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        """Write a checkpoint that `Module.load` reads."""
        self._module._write_checkpoint(self.symbol, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        module = object.__getattribute__(self, "_module")
        is_of_batch = name in self._OF_LATEST_BATCH or name.endswith("_shapes")
        if is_of_batch and self._key != module._current_key:
            raise MXNetError(f"{name} needs bucket {self._key!r} to be current; call switch_bucket")
        return getattr(module, name)
