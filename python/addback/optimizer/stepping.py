"""What the built-in optimizers share: list forms, checks, and the call of an operator."""

from __future__ import annotations

from typing import Any, TypeAlias

from addback.core.errors import BadType, BadValue
from addback.ndarray import NDArray, zeros
from addback.ndarray.invoke import invoke
from addback.ops.definitions.optimizer.updates import Update
from addback.optimizer.base import Optimizer, ParameterId

Scalars: TypeAlias = tuple[float, ...]


class BuiltIn(Optimizer):
    def update(self, index: Any, weight: Any, grad: Any, state: Any) -> None:
        """Change `weight` and `state` in place. All four arguments may be lists."""
        if not isinstance(index, list | tuple):
            return self._step(index, weight, grad, state)
        if not len(index) == len(weight) == len(grad) == len(state):
            raise BadValue("the lists of indices, weights, gradients and states differ in length")
        for one in zip(index, weight, grad, state):
            self._step(*one)

    def _step(self, index: ParameterId, weight: NDArray, grad: NDArray, state: Any) -> None:
        raise NotImplementedError


class OperatorOptimizer(BuiltIn):
    def _rule(self, state: Any) -> tuple[Update, Scalars]:
        """The operator for this state, and its scalars after the four that all share."""
        raise NotImplementedError

    def _step_size(self, index: ParameterId) -> float:
        return self._get_lr(index)

    def _decay(self, index: ParameterId) -> float:
        return self._get_wd(index)

    def _scalars(self, index: ParameterId, weight: NDArray, grad: NDArray, own: Scalars) -> Scalars:
        """All the operator's scalars, for a step that has been counted."""
        bound = as_bound(self.clip_gradient)
        return self._step_size(index), self._decay(index), self.rescale_grad, bound, *own

    def _step(self, index: ParameterId, weight: NDArray, grad: NDArray, state: Any) -> None:
        op, own = self._rule(state)
        inputs = checked(index, op.inputs, weight, grad, state)
        self._update_count(index)
        scalars = tuple(map(float, self._scalars(index, weight, grad, own)))
        invoke(NDArray, op, inputs, (weight,), None, scalars)


def checked(
    index: ParameterId, names: tuple[str, ...], weight: NDArray, grad: NDArray, state: Any
) -> tuple[NDArray, ...]:
    """The weight, the gradient and the arrays of the state, which have these names."""
    states = state if isinstance(state, tuple | list) else () if state is None else (state,)
    inputs = (weight, grad, *states)
    if len(inputs) != len(names):
        raise BadValue(
            f"the state of {index!r} has {len(states)} arrays, expected {len(names) - 2}: "
            "it comes from another optimizer or other settings"
        )
    for name, x in zip(names, inputs):
        if not isinstance(x, NDArray):
            raise BadType(f"{name} of {index!r} is a {type(x).__name__}, expected an NDArray")
    return inputs


def check_decays(beta1: float, beta2: float) -> None:
    if not (0 <= beta1 < 1 and 0 <= beta2 < 1):
        raise BadValue(f"beta1 and beta2 are {beta1} and {beta2}, expected both in [0, 1)")


def zeros_for(weight: NDArray, is_lazy: bool = False) -> NDArray:
    """A lazy update needs states that are stored as the weight is."""
    return zeros(weight.shape, weight.context, weight.dtype, weight.stype if is_lazy else None)


def as_bound(limit: float | None) -> float:
    """Optimizers say "do not clip" with None or 0, and operators with a negative number."""
    return limit or -1.0
