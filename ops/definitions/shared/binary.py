"""What operators of two operands share: their three forms, and undoing a broadcast."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.gradient import Namespace
from addback.ops.operator import Op


def broadcast_axes(small: Shape, large: Shape) -> tuple[int, ...]:
    """The axes of `large` along which an array of shape `small` is repeated."""
    padded = ((1,) * len(large) + small)[len(small) :]
    return tuple(axis for axis, size in enumerate(large) if padded[axis] != size)


def sum_to_shape(grad: Array, shape: Shape) -> Any:
    """The gradient of an operand of this shape that was broadcast, in NumPy."""
    axes = broadcast_axes(shape, grad.shape)
    wide = np.float64 if grad.dtype.kind == "f" else np.int64
    return (grad.sum(axes, dtype=wide) if axes else grad).reshape(shape)


def reshaped(F: Namespace[Any], array: Any, shape: Shape) -> Any:
    return array if array.shape == shape else F._reshape_exact(array, shape=shape)


def unbroadcast(F: Namespace[Any], grad: Any, shape: Shape) -> Any:
    """The gradient of an operand of this shape that was broadcast, from operators."""
    axes = broadcast_axes(shape, grad.shape)
    return reshaped(F, F.sum(grad, axis=axes, keepdims=True) if axes else grad, shape)


def as_number(array: Array) -> Array:
    """Booleans as 0 and 1, because NumPy refuses most arithmetic on them."""
    return array.astype(np.int8) if array.dtype.kind == "b" else array


def as_booleans(numbers: Array) -> Array:
    """The result of arithmetic on booleans, of which a cast would turn all but 0 into 1."""
    if ((numbers != 0) & (numbers != 1)).any():
        raise MXNetError("a result is not 0 or 1, so bool cannot hold it; cast the array first")
    return numbers.astype(bool)


class Binary(Op):
    """Applies `function` to two operands. A subclass says where they come from."""

    function: ClassVar[Callable[..., Any]]


class Elementwise(Binary):
    inputs = ("lhs", "rhs")
    same_shape = True

    def reference(self, lhs: Array, rhs: Array) -> Any:
        return type(self).function(as_number(lhs), as_number(rhs))


class Broadcast(Elementwise):
    same_shape = False

    def infer_shape(self, lhs: Shape, rhs: Shape) -> Shape:
        rank = max(len(lhs), len(rhs))
        pairs = list(zip((1,) * (rank - len(lhs)) + lhs, (1,) * (rank - len(rhs)) + rhs))
        if any(a != b and 1 not in (a, b) for a, b in pairs):
            raise MXNetError(f"shapes {lhs} and {rhs} cannot be broadcast together")
        return tuple(b if a == 1 else a for a, b in pairs)


class WithScalar(Binary):
    same_shape = True
    scalars = ("scalar",)
    scalar_first: ClassVar[bool] = False

    scalar: float = 1.0
    is_int: bool = True  # whether integer data truncates the scalar

    def infer_dtype(self, data: np.dtype[Any]) -> np.dtype[Any]:
        return data if data.kind == "f" or self.is_int else np.dtype("float64")

    def operands(self, data: Array) -> tuple[Any, Any]:
        """The array and the scalar, in one dtype."""
        if data.dtype.kind == "f":
            return data, data.dtype.type(self.scalar)
        if not self.is_int:
            return data.astype(np.float64), np.float64(self.scalar)
        if not -(2**63) <= self.scalar < 2**63:
            raise MXNetError(f"scalar {self.scalar} cannot be combined with dtype {data.dtype}")
        if data.dtype.kind != "b" and type(self).function in (np.add, np.subtract, np.multiply):
            # These wrap to the same result in the array's own dtype, without a wide copy of it.
            return data, np.int64(self.scalar).astype(data.dtype)
        return data.astype(np.int64, copy=False), np.int64(self.scalar)

    def reference(self, data: Array) -> Any:
        array, scalar = self.operands(data)
        function = type(self).function
        result = function(scalar, array) if self.scalar_first else function(array, scalar)
        return as_booleans(result) if self.infer_dtype(data.dtype).kind == "b" else result
