"""`mx.executor_manager`: what scripts from before `Module` train with. All contexts act as one."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from addback.core.errors import BadValue
from addback.core.missing import explain_missing
from addback.executor.nodes.propagation import listing
from addback.executor.symbol.symbol import Symbol
from addback.module.feed_forward import module_for
from addback.ndarray.array import NDArray

__all__ = ["DataParallelExecutorManager"]


class DataParallelExecutorManager:
    """`symbol`, bound for the batches of `train_data`. `sym_gen(key)` gives other buckets'."""

    def __init__(
        self,
        symbol: Symbol,
        ctx: Any,
        train_data: Any,
        arg_names: Sequence[str],
        param_names: Sequence[str],
        aux_names: Sequence[str],
        work_load_list: Sequence[float] | None = None,
        logger: Any = None,
        sym_gen: Any = None,
    ) -> None:
        self.symbol, self.ctx, self.sym_gen = symbol, ctx, sym_gen
        self.arg_names, self.param_names, self.aux_names = arg_names, param_names, aux_names
        self._module = module_for(sym_gen or symbol, train_data, ctx, logger or logging)
        self._module.bind(train_data.provide_data, train_data.provide_label)
        self._module.set_params({}, {}, allow_missing=True)
        self._batch: Any = None

    @property
    def param_arrays(self) -> list[list[NDArray]]:
        return [[self._module._exec_group.parameters.args[name]] for name in self.param_names]

    @property
    def grad_arrays(self) -> list[list[NDArray]]:
        return [[self._module._exec_group.parameters.grads[name]] for name in self.param_names]

    @property
    def aux_arrays(self) -> list[list[NDArray]]:
        return [[self._module._exec_group.parameters.aux[name]] for name in self.aux_names]

    def install_monitor(self, monitor: Any) -> None:
        self._module.install_monitor(monitor)

    def set_params(self, arg_params: Any, aux_params: Any) -> None:
        self._module.set_params(arg_params, aux_params, allow_missing=True)

    def copy_to(self, arg_params: Any, aux_params: Any) -> None:
        """Copy the current values into the arrays of these dicts."""
        for targets, values in zip((arg_params, aux_params), self._module._params()):
            for name, value in values.items():
                targets[name][...] = value

    def load_data_batch(self, data_batch: Any) -> None:
        self._batch = data_batch

    def forward(self, is_train: bool = False) -> None:
        self._module.forward(self._batch, is_train)

    def backward(self) -> None:
        self._module.backward()

    def update_metric(self, metric: Any, labels: Any, pre_sliced: bool = False) -> None:
        self._module.update_metric(metric, labels, pre_sliced)


# Scripts import the rest by name.


def _split_input_slice(batch_size: int, work_load_list: Sequence[float]) -> list[slice]:
    """The rows of each device, in proportion to its load. The last one takes what is left."""
    shares = (round(load * batch_size / sum(work_load_list)) for load in work_load_list[:-1])
    bounds = [0, *accumulate(shares), batch_size]
    parts = list(map(slice, bounds, bounds[1:]))
    if any(part.start >= part.stop for part in parts):
        raise BadValue(f"a batch of {batch_size} leaves one of {len(parts)} devices without rows")
    return parts


def _check_arguments(symbol: Symbol) -> None:
    for names in (symbol.list_arguments(), symbol.list_auxiliary_states()):
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise BadValue(f"several variables are named {listing(repeated)}")


def _load_general(data: Sequence[NDArray], targets: Sequence[Any]) -> None:
    """A target is an array, or a list of pairs of rows and the array that gets them."""
    for source, target in zip(data, targets):
        for rows, part in [(..., target)] if isinstance(target, NDArray) else target:
            source[rows].copyto(part)


def _load_data(batch: Any, targets: Sequence[Any]) -> None:
    _load_general(batch.data, targets)


def _load_label(batch: Any, targets: Sequence[Any]) -> None:
    _load_general(batch.label, targets)


explain_missing(globals())
