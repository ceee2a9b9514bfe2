"""Differentiating a `backward` by restating it in operators that have gradients.

The first derivative still comes from the `backward` and its kernels. Of the restatement, only
what the second derivative reads is ever computed.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from addback.core.types import FLOAT32, DType, Shape
from addback.ops.definitions.shared.broadcasting import reshaped, unbroadcast
from addback.ops.gradient import Backward, Namespace, SecondRule, input_gradients
from addback.ops.operator import Op


def _binary(of_arrays: str, with_number: str) -> Callable[[Value, Value | float], Value]:
    def method(self: Value, other: Value | float) -> Value:
        if isinstance(other, Value):
            return self.call(of_arrays, other.array)
        return self.call(with_number, scalar=other)

    return method


class Value:
    """An array with broadcasting arithmetic, and with operators as methods: `x.sin() * 2`."""

    def __init__(self, F: Namespace[Any], array: Any) -> None:
        self.F, self.array = F, array
        self.shape: Shape = array.shape

    def call(self, operator: str, *others: Any, **attributes: Any) -> Value:
        return Value(self.F, getattr(self.F, operator)(self.array, *others, **attributes))

    def __getattr__(self, operator: str) -> Callable[..., Value]:
        return partial(self.call, operator)

    __add__ = __radd__ = _binary("broadcast_add", "_plus_scalar")
    __mul__ = __rmul__ = _binary("broadcast_mul", "_mul_scalar")
    __sub__ = _binary("broadcast_sub", "_minus_scalar")
    __truediv__ = _binary("broadcast_div", "_div_scalar")
    __pow__ = _binary("broadcast_power", "_power_scalar")
    __gt__ = _binary("broadcast_greater", "_greater_scalar")
    __ge__ = _binary("broadcast_greater_equal", "_greater_equal_scalar")
    equals = _binary("broadcast_equal", "_equal_scalar")

    def __rsub__(self, number: float) -> Value:
        return self.call("_rminus_scalar", scalar=number)

    def __rtruediv__(self, number: float) -> Value:
        return self.call("_rdiv_scalar", scalar=number)

    def __neg__(self) -> Value:
        return self.call("negative")

    def through(self, op: Op) -> Value:
        return Value(self.F, self.F.apply(op, [self.array])[0])

    def constant(self, number: float) -> Value:
        """`number`, in this array's dtype."""
        return Value(self.F, self.F._full(shape=(1,), dtype=self.array.dtype, value=number))

    def shaped(self, shape: Shape) -> Value:
        return Value(self.F, reshaped(self.F, self.array, shape))

    def total(self, *axes: int) -> Value:
        """The sum along `axes`, which are kept."""
        return self.call("sum", axis=axes, keepdims=True) if axes else self

    def average(self, *axes: int) -> Value:
        return self.total(*axes) / max(math.prod(self.shape[axis] for axis in axes), 1)


def restated(restatement: Callable[..., Value | Sequence[Value]]) -> SecondRule:
    """The rule for a `backward` that equals `restatement(backward, *the arrays that it reads)`."""

    def rule(
        F: Namespace[Any], op: Backward, heads: list[Any], inputs: list[Any], needed: Sequence[bool]
    ) -> list[Any]:
        calls: list[tuple[Op, Sequence[Any], Sequence[Any]]] = []

        def record(applied: Op, operands: Sequence[Any]) -> Sequence[Any]:
            calls.append((applied, operands, F.apply(applied, operands)))
            return calls[-1][2]

        recorder = Namespace(record)
        wide = np.result_type(FLOAT32, *(x.dtype for x in inputs if x.dtype.kind == "f"))
        found = restatement(op, *(Value(recorder, _cast(recorder, x, wide)) for x in inputs))
        values = [found] if isinstance(found, Value) else found
        seeds = [
            (_fitted(recorder, value.array, head.shape), _cast(F, head, wide))
            for value, head, is_used in zip(values, heads, op.needed)
            if is_used
        ]
        totals = _pull_back(F, calls, seeds, {x for x, wanted in zip(inputs, needed) if wanted})
        return [totals.get(x) for x in inputs]

    return rule


def _cast(F: Namespace[Any], array: Any, dtype: DType) -> Any:
    return array if array.dtype == dtype else F.Cast(array, dtype=dtype)


def _fitted(F: Namespace[Any], grad: Any, shape: Shape) -> Any:
    fits = math.prod(grad.shape) == math.prod(shape)
    return (reshaped if fits else unbroadcast)(F, grad, shape)


def _pull_back(
    F: Namespace[Any],
    calls: Sequence[tuple[Op, Sequence[Any], Sequence[Any]]],
    seeds: Sequence[tuple[Any, Any]],  # results, each with its gradient
    wanted: set[Any],
) -> dict[Any, Any]:
    """The gradient of each array between `wanted` and the seeds."""
    varying = set(wanted)
    for _, operands, results in calls:
        if not varying.isdisjoint(operands):
            varying.update(results)
    totals: dict[Any, Any] = {}

    def add(array: Any, term: Any) -> None:
        if term is not None:
            totals[array] = F.elemwise_add(totals[array], term) if array in totals else term

    for result, grad in seeds:
        add(result, grad)
    for op, operands, results in reversed(calls):
        if not totals.keys().isdisjoint(results):
            grads, needed = [totals.get(y) for y in results], [x in varying for x in operands]
            for x, term in zip(operands, input_gradients(F, op, operands, results, grads, needed)):
                add(x, term)
    return totals
