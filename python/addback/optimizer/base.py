"""`Optimizer`: the rates, multipliers and update counts that all optimizers share."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from addback._support.class_registry import ClassRegistry
from addback.core.errors import BadType, BadValue
from addback.executor.symbol.symbol import Symbol
from addback.lr_scheduler import LRScheduler
from addback.ndarray import NDArray
from addback.util import is_np_array

ParameterId = int | str  # its position or its name
C = TypeVar("C", bound=type)


class _ScheduledRate(BadValue, UserWarning):
    """Programs written for MXNet catch this as a `UserWarning`."""


class Optimizer:
    """The base of optimizers. A subclass defines `update`, and `create_state` if it has a state.

    Gradients are multiplied by `rescale_grad` and then kept within `clip_gradient`. A parameter's
    rate and decay are scaled by its `lr_mult` and `wd_mult`: from `param_dict`, else from
    `set_lr_mult` and `set_wd_mult`, else from the attributes of `sym`. Of the names in
    `param_idx2name`, only those that end in "_weight" or "_gamma" decay by default.
    With `multi_precision`, float16 weights are updated through a float32 copy.
    """

    opt_registry: ClassVar[dict[str, type[Optimizer]]]
    aggregate_num = 0  # if positive, an `Updater` passes `update` lists of up to so many weights
    allow_np_array = False
    _progress: ClassVar[tuple[str, ...]] = ()  # attributes that are saved with the states
    _is_random: ClassVar[bool] = False
    _rates: dict[int, float] | None = None  # by `num_update`, while contexts update in lockstep

    def __init__(
        self,
        rescale_grad: float = 1.0,
        param_idx2name: Mapping[Any, str] | None = None,
        wd: float = 0.0,
        clip_gradient: float | None = None,
        learning_rate: float | None = None,
        lr_scheduler: LRScheduler | None = None,
        sym: Symbol | None = None,
        begin_num_update: int = 0,
        multi_precision: bool = False,
        param_dict: Mapping[Any, Any] | None = None,
        **unknown: Any,
    ) -> None:
        if unknown:
            raise BadType(f"{type(self).__name__} has no setting {', '.join(map(repr, unknown))}")
        if not isinstance(param_idx2name, Mapping | None):
            raise BadType(f"param_idx2name is a {type(param_idx2name).__name__}, expected a dict")
        self.rescale_grad, self.wd, self.clip_gradient = rescale_grad, wd, clip_gradient
        self.lr = 0.01 if learning_rate is None else learning_rate
        self.lr_scheduler = lr_scheduler
        if lr_scheduler is not None and learning_rate is not None:
            lr_scheduler.base_lr = learning_rate
        self.begin_num_update = self.num_update = begin_num_update
        self._index_update_count: dict[ParameterId, int] = {}
        self._all_index_update_counts = {0: self._index_update_count}  # by device
        self._restored_counts: dict[ParameterId, int] = {}
        self.multi_precision, self.allow_np_array = multi_precision, is_np_array()
        self.idx2name = dict(param_idx2name or {})
        self.sym_info = () if sym is None else (sym.attr_dict(), sym.list_arguments())
        self.param_dict = param_dict or {}
        self.set_lr_mult({})
        self.set_wd_mult({})

    def __getstate__(self) -> dict[str, Any]:
        """The parameters belong to the network, so they are not pickled."""
        return vars(self) | {"param_dict": {}}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """The copy refers to the same parameters."""
        twin = memo[id(self)] = copy.copy(self)
        vars(twin).update(copy.deepcopy(self.__getstate__(), memo), param_dict=self.param_dict)
        return twin

    @staticmethod
    def register(klass: C) -> C:
        """A class decorator that lets `create` find an optimizer by its name, in any case."""
        return _REGISTRY.register(klass)

    @staticmethod
    def create_optimizer(name: str, **kwargs: Any) -> Optimizer:
        """The registered optimizer of this name, built with `kwargs`."""
        return _REGISTRY.create(name, **kwargs)

    def create_state(self, index: ParameterId, weight: NDArray) -> Any:
        """What `update` keeps for one weight between calls."""
        return None

    def update(self, index: ParameterId, weight: NDArray, grad: NDArray, state: Any) -> None:
        """Change `weight` and `state` in place."""
        raise NotImplementedError(f"{type(self).__name__} must define update")

    def create_state_multi_precision(self, index: ParameterId, weight: NDArray) -> Any:
        """As `create_state`, but paired with a float32 weight where `multi_precision` applies."""
        if weight.dtype == np.float16:
            if self.multi_precision:
                master = weight.astype("float32")
                return self._ordered((master, self.create_state(index, master)))
            warnings.warn("float16 loses small updates; pass multi_precision=True", stacklevel=2)
        return self.create_state(index, weight)

    def update_multi_precision(self, index: Any, weight: Any, grad: Any, state: Any) -> None:
        """As `update`, with a state from `create_state_multi_precision`."""
        if self.multi_precision and isinstance(weight, list | tuple):
            for one in zip(index, weight, grad, state, strict=True):
                Optimizer.update_multi_precision(self, *one)
            return None
        if not (self.multi_precision and weight.dtype == np.float16):
            return self.update(index, weight, grad, state)
        match self._ordered(state):
            case (NDArray() as master, inner) if master.dtype == np.float32:
                self.update(index, master, grad.astype("float32"), inner)
                weight[:] = master.astype("float16")
            case _:
                raise BadValue(f"the state of {index!r} was made without multi_precision")

    def _ordered(self, state: Any) -> Any:
        """Turns (float32 weight, its state) into this optimizer's order, and back."""
        return state

    @property
    def learning_rate(self) -> float:
        """The current rate, before any `lr_mult`."""
        if self.lr_scheduler is None:
            return self.lr
        if self._rates is None:
            return self.lr_scheduler(self.num_update)
        if self.num_update not in self._rates:
            self._rates[self.num_update] = self.lr_scheduler(self.num_update)
        return self._rates[self.num_update]

    def set_learning_rate(self, lr: float) -> None:
        if self.lr_scheduler is not None:
            raise _ScheduledRate("the learning rate cannot be set, because lr_scheduler decides it")
        self.lr = lr

    def set_lr_mult(self, args_lr_mult: Mapping[Any, float]) -> None:
        """Scale the rates of parameters, by name or index. This replaces earlier calls."""
        self.lr_mult: dict[ParameterId, float] = {**self._declared("__lr_mult__"), **args_lr_mult}

    def set_wd_mult(self, args_wd_mult: Mapping[Any, float]) -> None:
        """Scale the decay of parameters, by name or index. This replaces earlier calls."""
        exempt = [n for n in self.idx2name.values() if not n.endswith(("_weight", "_gamma"))]
        self.wd_mult: dict[ParameterId, float] = {
            **dict.fromkeys(exempt, 0.0),
            **self._declared("__wd_mult__"),
            **args_wd_mult,
        }

    def _counts(self) -> dict[ParameterId, int]:
        """The most updates that each parameter has had on any device."""
        tables = [self._index_update_count, *self._all_index_update_counts.values()]
        return {index: max(x.get(index, 0) for x in tables) for table in tables for index in table}

    def _restore_counts(self, counts: dict[ParameterId, int], latest: int) -> None:
        self._restored_counts, self._all_index_update_counts, self.num_update = counts, {}, latest
        self._set_current_context(0)

    # Users' subclasses call the next six by these names.

    def _set_current_context(self, device_id: int) -> None:
        """Each device's copy of a parameter counts its own updates."""
        tables = self._all_index_update_counts
        if device_id not in tables:
            tables[device_id] = dict(self._restored_counts)
        self._index_update_count = tables[device_id]

    def _update_count(self, index: ParameterId | Sequence[ParameterId]) -> None:
        counts = self._index_update_count
        for each in [index] if isinstance(index, str) or not isinstance(index, Sequence) else index:
            count = counts[each] = counts.get(each, self.begin_num_update) + 1
            self.num_update = max(self.num_update, count)

    def _get_lr(self, index: ParameterId) -> float:
        return self.learning_rate * self._multiplier(index, "lr_mult")

    def _get_wd(self, index: ParameterId) -> float:
        return self.wd * self._multiplier(index, "wd_mult")

    def _get_lrs(self, indices: Sequence[ParameterId]) -> list[float]:
        return [self._get_lr(index) for index in indices]

    def _get_wds(self, indices: Sequence[ParameterId]) -> list[float]:
        return [self._get_wd(index) for index in indices]

    def _multiplier(self, index: ParameterId, kind: str) -> float:
        if index in self.param_dict:
            return float(getattr(self.param_dict[index], kind))
        table = getattr(self, kind)
        return float(table[index] if index in table else table.get(self.idx2name.get(index), 1))

    def _declared(self, key: str) -> dict[ParameterId, float]:
        attributes, names = self.sym_info or ({}, [])
        found: dict[ParameterId, float] = {}
        for name in names:
            if (text := attributes.get(name, {}).get(key)) is not None:
                try:
                    found[name] = float(text)
                except ValueError:
                    raise BadValue(f"{key} of {name!r} is {text!r}, expected a number") from None
        return found


_REGISTRY = ClassRegistry(Optimizer, "optimizer")
Optimizer.opt_registry = _REGISTRY.classes
register, create = Optimizer.register, Optimizer.create_optimizer
