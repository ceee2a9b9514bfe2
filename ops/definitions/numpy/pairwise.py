"""Functions of two operands that `mx.nd` lacks: angles, signs, exponents, bits and quotients."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from addback.core.errors import BadType
from addback.core.types import Array, DType, Shape
from addback.ops.definitions.numpy.promotion import (
    beside_number,
    broadcast_shape,
    counting,
    floating,
    promoted,
)
from addback.ops.definitions.shared.broadcasting import sum_to_shape
from addback.ops.definitions.shared.integers import KeepsIntegers
from addback.ops.definitions.shared.templates import define

# A function's derivative by its left operand (side 0) or its right one (side 1), at (lhs, rhs).
Slope = Callable[[int, Any, Any], Any]


class _Pairwise(KeepsIntegers):
    is_literal = True
    function: ClassVar[Callable[..., Any]]
    slope: ClassVar[Slope]
    gives: ClassVar[Callable[[DType], DType]]  # from the dtype in which the operands meet

    def working_dtype(self, *arrays: Array) -> DType:
        return self.result_dtypes([x.dtype for x in arrays])[0]


class _OfArrays(_Pairwise):
    inputs = own_dtype = ("lhs", "rhs")

    def infer_shape(self, lhs: Shape, rhs: Shape) -> Shape:
        return broadcast_shape(lhs, rhs)

    def infer_dtype(self, lhs: DType, rhs: DType) -> DType:
        return type(self).gives(promoted(lhs, rhs))

    def operands(self, lhs: Array, rhs: Array) -> Sequence[Array]:
        dtype = self.working_dtype(lhs, rhs)
        return lhs.astype(dtype, copy=False), rhs.astype(dtype, copy=False)

    def reference(self, lhs: Array, rhs: Array) -> Any:
        return type(self).function(*self.operands(lhs, rhs))

    def backward(self, grad: Array, lhs: Array, rhs: Array) -> Any:
        operands = self.operands(lhs, rhs)
        return [
            sum_to_shape(grad * type(self).slope(side, *operands), x.shape)
            for side, x in enumerate(operands)
        ]


class _WithScalar(_Pairwise):
    same_shape = True
    scalars = ("scalar",)
    side: ClassVar[int] = 0  # that of the array

    scalar: float = 1.0
    is_int: bool = True

    def infer_dtype(self, data: DType) -> DType:
        return type(self).gives(beside_number(data, self.is_int))

    def operands(self, data: Array) -> Sequence[Array]:
        dtype = self.working_dtype(data)
        pair = data.astype(dtype, copy=False), self.element("scalar", dtype)
        return pair[::-1] if self.side else pair

    def reference(self, data: Array) -> Any:
        return type(self).function(*self.operands(data))

    def backward(self, grad: Array, data: Array) -> Any:
        return grad * type(self).slope(self.side, *self.operands(data))


def _define(name: str, reflects: bool = False, **members: Any) -> None:
    members = {"function": getattr(np, name), "differentiable": "slope" in members} | members
    define([f"_npi_{name}"], f"`np.{name}`.", _OfArrays, **members)
    for side, prefix in enumerate(["", "r"] if reflects else [""]):
        doc = f"`np.{name}` with a number."
        define([f"_npi_{prefix}{name}_scalar"], doc, _WithScalar, side=side, **members)


def whole(dtype: DType) -> DType:
    if dtype.kind == "f":
        raise BadType(f"takes integers or booleans, got {dtype}; convert with astype")
    return dtype


def _arctan2_slope(side: int, lhs: Any, rhs: Any) -> Any:
    length = np.hypot(lhs, rhs)
    return np.where(length == 0, 0, (-lhs if side else rhs) / length / length)


def _copysign_slope(side: int, lhs: Any, rhs: Any) -> Any:
    return 0 if side else np.where(np.signbit(lhs) == np.signbit(rhs), 1, -1)


def _ldexp(lhs: Any, rhs: Any) -> Any:
    """Unlike NumPy's, it takes exponents that are not whole."""
    steps = np.clip(np.trunc(np.nan_to_num(rhs)), -4096, 4096)
    return np.ldexp(lhs * np.exp2(rhs - steps), steps.astype(np.int32))


def _ldexp_slope(side: int, lhs: Any, rhs: Any) -> Any:
    return _ldexp(lhs * np.log(2) if side else 1, rhs)


_define("arctan2", reflects=True, gives=floating, slope=_arctan2_slope)
_define("copysign", reflects=True, gives=floating, slope=_copysign_slope)
_define("ldexp", reflects=True, gives=floating, slope=_ldexp_slope, function=_ldexp)
_define("floor_divide", reflects=True, gives=counting)
_define("lcm", gives=lambda dtype: counting(whole(dtype)))
for _name in ("bitwise_and", "bitwise_or", "bitwise_xor"):
    _define(_name, gives=whole)
