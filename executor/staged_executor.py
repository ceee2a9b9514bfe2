"""The executor of a graph whose shapes depend on values."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NoReturn

from addback.core import settings
from addback.core.errors import MXNetError
from addback.core.requests import OpReq
from addback.executor.blueprint import Blueprint
from addback.executor.bound_arrays import assign_all
from addback.executor.executor import Executor
from addback.executor.stages import StagedCall
from addback.ndarray.array import NDArray
from addback.ndarray.autograd import backprop, tape


class StagedExecutor(Executor):
    """Each `forward` gives new outputs, since their shapes vary. At first there are none."""

    def __init__(
        self,
        blueprint: Blueprint,
        args: Mapping[str, NDArray],
        grads: Mapping[str, NDArray],
        grad_reqs: Mapping[str, OpReq],
        aux: Mapping[str, NDArray],
    ) -> None:
        self._hold(blueprint, args, grads, grad_reqs, aux, None)
        self._call = StagedCall(blueprint, blueprint.variables)
        self._outputs: list[NDArray] = []
        # Aliases, so that the user's arrays keep their own places on the tape.
        self._marked = list(map(tape.alias, self._arguments))
        for name, array in zip(blueprint.arguments, self._marked):
            if name in self._requests:
                array._origin = tape.Leaf(grads[name], self._requests[name])
        self._recorded: list[NDArray] | None = None

    def forward(self, is_train: bool = False, **inputs: Any) -> list[NDArray]:
        turns, at_bind = self._owner.turns, self._owner.conditions.settings._asdict()
        with turns.lock, settings.changed(**at_bind):
            assign_all(self.arg_dict.paired_with(inputs, "argument"))
            if self._watcher is not None:
                self._report(self._watcher, bool(is_train))
            self._recorded = None
            with tape.modes(bool(self._requests), bool(is_train)):
                self._recorded = self._call(self._marked)
            self._outputs = [output.detach() for output in self._recorded]
            return turns.note_forward(self._outputs)

    def backward(self, out_grads: Any = None, is_train: bool = True) -> None:
        turns, at_bind = self._owner.turns, self._owner.conditions.settings._asdict()
        with turns.lock, settings.changed(**at_bind):
            turns.check_backward()
            if self._recorded is None:
                raise MXNetError("backward needs a completed forward before it")
            given = self._listed_heads(out_grads)
            heads = [
                x if x is None or isinstance(x, NDArray) else y._copy_of(x.astype(y.dtype))
                for x, y in zip(given, self._recorded)
            ]
            if any(map(tape.origin_of, self._recorded)):
                backprop.backward(self._recorded, heads, True, bool(is_train))

    def _for_probe(self, blueprint: Blueprint, aux: Mapping[str, NDArray]) -> Executor:
        return StagedExecutor(blueprint, self.arg_dict, {}, {}, aux)

    def _function(self, mode: Any) -> NoReturn:
        raise MXNetError("this graph has no plan ahead of a run, since its shapes depend on values")

    def reshape(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise MXNetError("a graph whose shapes depend on values is not reshaped; bind it anew")
