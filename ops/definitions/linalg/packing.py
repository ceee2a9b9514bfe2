"""Between matrices and the vectors that hold their diagonals or triangles."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.linalg.matrices import (
    OnSquareMatrices,
    order_of,
)
from addback.ops.operator import Op
from addback.ops.patch import Patch
from addback.ops.registry import register


class _Part(Op):
    inputs = ("A",)

    offset: int = 0

    def length(self, order: int) -> int:
        """How many elements the part has in a matrix of `order` rows."""
        raise NotImplementedError

    def order(self, length: int) -> int:
        """The inverse of `length`, rounded down."""
        raise NotImplementedError

    def within(self, side: int) -> tuple[Array, Array]:
        """The part's rows and columns within the corner of `side` rows that holds it."""
        raise NotImplementedError

    def key_in(self, order: int) -> tuple[Any, ...]:
        rows, columns = self.within(order - abs(self.offset))
        return ..., rows + max(-self.offset, 0), columns + max(self.offset, 0)

    def unpacked(self, vectors: Array) -> Patch:
        order = self.order(vectors.shape[-1])
        return Patch((*vectors.shape[:-1], order, order), self.key_in(order), vectors)


class _Diagonal(_Part):
    def length(self, order: int) -> int:
        return order - abs(self.offset)

    def order(self, length: int) -> int:
        return length + abs(self.offset)

    def within(self, side: int) -> tuple[Array, Array]:
        return np.arange(side), np.arange(side)


class _Triangle(_Part):
    lower: bool = True

    def length(self, order: int) -> int:
        return math.comb(order - abs(self.offset) + 1, 2)

    def order(self, length: int) -> int:
        return (math.isqrt(8 * length + 1) - 1) // 2 + abs(self.offset)

    def within(self, side: int) -> tuple[Array, Array]:
        is_lower = self.offset < 0 if self.offset else self.lower
        return np.tril_indices(side) if is_lower else np.triu_indices(side)


class _Extract(_Part):
    def infer_shape(self, A: Shape) -> Shape:
        if abs(self.offset) >= max(order_of(A), 1):
            raise MXNetError(f"offset {self.offset} is outside matrices of shape {A[-2:]}")
        return (*A[:-2], self.length(A[-1]))

    def reference(self, A: Array) -> Any:
        return A[self.key_in(A.shape[-1])]

    def backward(self, grad: Array) -> Any:
        return self.unpacked(grad)


class _Make(_Part):
    def infer_shape(self, A: Shape) -> Shape:
        if not A:
            raise MXNetError("A has shape (), expected (..., n)")
        order = self.order(A[-1])
        if self.length(order) != A[-1]:
            raise MXNetError(f"A has shape {A}, but no triangle has {A[-1]} elements")
        return (*A[:-1], order, order)

    def reference(self, A: Array) -> Any:
        return self.unpacked(A)

    def backward(self, grad: Array) -> Any:
        return grad[self.key_in(grad.shape[-1])]


@register("_linalg_extractdiag", "linalg_extractdiag")
class ExtractDiagonal(_Extract, _Diagonal):
    """The diagonal of each square matrix that lies `offset` above the main one."""


@register("_linalg_makediag", "linalg_makediag")
class MakeDiagonal(_Make, _Diagonal):
    """Square matrices of zeros, with each vector on the diagonal `offset` above the main one."""


@register("_linalg_extracttrian", "linalg_extracttrian")
class ExtractTriangle(_Extract, _Triangle):
    """A triangle of each square matrix, row by row.

    It lies above and on the diagonal of a positive `offset`, or below and on that of a negative
    one. For the main diagonal, `lower` decides.
    """


@register("_linalg_maketrian", "linalg_maketrian")
class MakeTriangle(_Make, _Triangle):
    """Square matrices of zeros, with each vector where `extracttrian` would take it from."""


@register("_linalg_sumlogdiag", "linalg_sumlogdiag")
class SumLogDiagonal(OnSquareMatrices):
    """The sum of the logarithms of each square matrix's diagonal."""

    def infer_shape(self, A: Shape) -> Shape:
        order_of(A)
        return A[:-2]

    def reference(self, A: Array) -> Any:
        return np.log(A.diagonal(0, -2, -1), dtype=np.float64).sum(-1)

    def backward(self, grad: Array, A: Array) -> Any:
        return MakeDiagonal().unpacked(grad.reshape(*A.shape[:-2], 1) / A.diagonal(0, -2, -1))
