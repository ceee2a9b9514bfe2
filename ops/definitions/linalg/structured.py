"""Products with triangular matrices, and products that are symmetric or by columns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.linalg.matrices import (
    mirrored,
    order_of,
    solve_triangular,
    transposed,
    triangle,
)
from addback.ops.definitions.shared.sums import matrix_product
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register


class _Triangular(Op):
    inputs = ("A", "B")
    floats_only = True

    transpose: bool = False
    rightside: bool = False
    lower: bool = True
    alpha: float = 1.0

    def infer_shape(self, A: Shape, B: Shape) -> Shape:
        order = order_of(A)
        if len(B) != len(A) or B[:-2] != A[:-2] or B[-1 if self.rightside else -2] != order:
            raise MXNetError(f"shapes {A} and {B} do not fit together in {self!r}")
        return B

    def for_b(self, F: Namespace[Any], grad: Any, A: Any) -> Any:
        return F.apply(self.replace(transpose=not self.transpose), [A, grad])[0]

    def for_a(self, F: Namespace[Any], grad: Any, other: Any, scale: float) -> Any:
        """The gradient of A in a product with `other`."""
        pair = (other, grad) if self.rightside != self.transpose else (grad, other)
        flips = {"transpose_a": self.rightside, "transpose_b": not self.rightside}
        full = F._linalg_gemm2(*pair, **flips, alpha=scale)
        return F.apply(_Triangle(lower=self.lower), [full])[0]


class _Triangle(Op):
    """x with zeros in place of the other triangle."""

    name = "_linalg_triangle"

    lower: bool

    def reference(self, data: Array) -> Any:
        return triangle(data, self.lower)

    def gradient(self, F: Namespace[Any], grad: Any) -> Any:
        return F.apply(self, [grad])


@register("_linalg_trmm", "linalg_trmm")
class TriangularProduct(_Triangular):
    """y = alpha * A @ B, or alpha * B @ A with `rightside`. `transpose` transposes A first.

    Only the lower triangle of A is read, or the upper one with `lower=False`.
    """

    def reference(self, A: Array, B: Array) -> Any:
        A = triangle(A, self.lower)
        A = transposed(A) if self.transpose else A
        return self.alpha * (matrix_product(B, A) if self.rightside else matrix_product(A, B))

    def gradient(self, F: Namespace[Any], grad: Any, A: Any, B: Any, needed: Any) -> Any:
        for_a = self.for_a(F, grad, B, self.alpha) if needed[0] else None
        return for_a, self.for_b(F, grad, A) if needed[1] else None


@register("_linalg_trsm", "linalg_trsm")
class TriangularSolve(_Triangular):
    """The y with A @ y = alpha * B, or y @ A = alpha * B with `rightside`.

    `transpose` transposes A first. Only the lower triangle of A is read, or the upper one with
    `lower=False`.
    """

    def reference(self, A: Array, B: Array) -> Any:
        A, lower = (
            (transposed(A), not self.lower) if self.transpose != self.rightside else (A, self.lower)
        )
        if self.rightside:
            return self.alpha * transposed(solve_triangular(A, transposed(B), lower))
        return self.alpha * solve_triangular(A, B, lower)

    def gradient(self, F: Namespace[Any], grad: Any, A: Any, output: Any, needed: Any) -> Any:
        solved = self.replace(alpha=1.0).for_b(F, grad, A)
        for_a = self.for_a(F, solved, output, -1) if needed[0] else None
        return for_a, F._mul_scalar(solved, scalar=self.alpha)


@register("_linalg_syrk", "linalg_syrk")
class SymmetricProduct(Op):
    """y = alpha * A @ A.T for each matrix, or alpha * A.T @ A with `transpose`."""

    inputs = ("A",)
    floats_only = True

    transpose: bool = False
    alpha: float = 1.0

    def infer_shape(self, A: Shape) -> Shape:
        if len(A) < 2:
            raise MXNetError(f"A has shape {A}, expected (..., m, n)")
        order = A[-1 if self.transpose else -2]
        return (*A[:-2], order, order)

    def reference(self, A: Array) -> Any:
        A = transposed(A) if self.transpose else A
        return self.alpha * mirrored(matrix_product(A, transposed(A)))

    def gradient(self, F: Namespace[Any], grad: Any, A: Any) -> Any:
        rank = len(grad.shape)
        both = F.elemwise_add(grad, F.SwapAxis(grad, dim1=rank - 2, dim2=rank - 1))
        return F._linalg_gemm2(*((A, both) if self.transpose else (both, A)), alpha=self.alpha)


@register("khatri_rao")
class KhatriRao(Op):
    """Column k of y is the Kronecker product of column k of every matrix."""

    variadic = "num_args"

    num_args: int

    def validate(self) -> None:
        if self.num_args < 1:
            raise MXNetError("takes at least one matrix")

    def infer_shape(self, *matrices: Shape) -> Shape:
        if any(len(shape) != 2 or shape[1:] != matrices[0][1:] for shape in matrices):
            raise MXNetError(f"shapes are {matrices}, expected matrices with equally many columns")
        return math.prod(rows for rows, _ in matrices), matrices[0][1]

    def spread(self, matrices: Sequence[Array]) -> list[Array]:
        """Each matrix with its rows along an axis of their own."""
        return [np.expand_dims(x, self.other_axes(i)) for i, x in enumerate(matrices)]

    def other_axes(self, position: int) -> Shape:
        return tuple(axis for axis in range(self.num_args) if axis != position)

    def reference(self, *matrices: Array) -> Any:
        return math.prod(self.spread(matrices))

    def backward(self, grad: Array, inputs: list[Array]) -> Any:
        grad, factors = grad.reshape(*map(len, inputs), grad.shape[1]), self.spread(inputs)
        return [
            np.sum(grad * math.prod(factors[:i] + factors[i + 1 :]), self.other_axes(i), np.float64)
            for i in range(self.num_args)
        ]
