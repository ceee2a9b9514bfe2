"""Products of stacks of matrices."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.shared.axes import normalize_axis
from addback.ops.definitions.shared.sums import matrix_product
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register

Needed = tuple[bool, ...]


class Product(Op):
    floats_only = True

    transpose_a: bool = False
    transpose_b: bool = False

    @property
    def row_axis(self) -> int:
        """The axis of the matrices' rows. That of their columns is the last."""
        return -2

    @property
    def scale(self) -> float:
        return 1.0

    def product_shape(self, lhs: Shape, rhs: Shape) -> Shape:
        axis = normalize_axis(self.row_axis, lhs)
        if axis == len(lhs) - 1:
            raise MXNetError(f"axis {self.row_axis} is the last of {lhs}, which holds the columns")
        before, after = lhs[:axis], lhs[axis + 1 : -1]
        if (len(rhs), rhs[:axis], rhs[axis + 1 : -1]) != (len(lhs), before, after):
            raise MXNetError(f"shapes {lhs} and {rhs} differ in their batch axes")
        rows, left = (lhs[-1], lhs[axis]) if self.transpose_a else (lhs[axis], lhs[-1])
        right, columns = (rhs[-1], rhs[axis]) if self.transpose_b else (rhs[axis], rhs[-1])
        if left != right:
            raise MXNetError(f"shapes {lhs} and {rhs} differ on the summed axis: {left} != {right}")
        return (*before, rows, *after, columns)

    def product(self, lhs: Array, rhs: Array) -> Any:
        a, b = lhs.swapaxes(self.row_axis, -2), rhs.swapaxes(self.row_axis, -2)
        a = a.swapaxes(-1, -2) if self.transpose_a else a
        b = b.swapaxes(-1, -2) if self.transpose_b else b
        return matrix_product(a, b).swapaxes(self.row_axis, -2)

    def factor_gradients(
        self, multiply: Callable[..., Any], grad: Any, lhs: Any, rhs: Any, needed: Needed
    ) -> list[Any]:
        flip_a, flip_b = self.transpose_a, self.transpose_b
        for_lhs = (rhs, grad, flip_b, True) if flip_a else (grad, rhs, False, not flip_b)
        for_rhs = (grad, lhs, True, flip_a) if flip_b else (lhs, grad, not flip_a, False)
        return [
            multiply(x, y, transpose_a=flip_x, transpose_b=flip_y) if wanted else None
            for (x, y, flip_x, flip_y), wanted in zip((for_lhs, for_rhs), needed)
        ]


@register("batch_dot")
class BatchDot(Product):
    """y[i..., :, :] = lhs[i..., :, :] @ rhs[i..., :, :], for inputs of at least 3 axes.

    `transpose_a` and `transpose_b` transpose the matrices of `lhs` and of `rhs` first.
    """

    inputs = ("lhs", "rhs")

    forward_stype: Literal["default"] | None = None

    def infer_shape(self, lhs: Shape, rhs: Shape) -> Shape:
        if len(lhs) < 3:
            raise MXNetError(f"lhs has shape {lhs}, expected at least 3 axes")
        return self.product_shape(lhs, rhs)

    def reference(self, lhs: Array, rhs: Array) -> Any:
        return self.product(lhs, rhs)

    def gradient(self, F: Namespace[Any], grad: Any, lhs: Any, rhs: Any, needed: Needed) -> Any:
        return self.factor_gradients(F.batch_dot, grad, lhs, rhs, needed)


class _ScaledProduct(Product):
    """Subclasses declare `axis` where MXNet's positional order has it."""

    alpha: float = 1.0

    @property
    def row_axis(self) -> int:
        axis: int = vars(self).get("axis", -2)
        return axis

    @property
    def scale(self) -> float:
        return self.alpha

    def product(self, lhs: Array, rhs: Array) -> Any:
        product = super().product(lhs, rhs)
        return product if self.alpha == 1 else self.alpha * product

    def gradient(self, F: Namespace[Any], grad: Any, A: Any, B: Any, needed: Needed) -> Any:
        multiply = partial(F._linalg_gemm2, alpha=self.alpha, axis=self.row_axis)
        return self.factor_gradients(multiply, grad, A, B, needed)


@register("_linalg_gemm2", "linalg_gemm2")
class Gemm2(_ScaledProduct):
    """y = alpha * A @ B for each pair of matrices, either of which may be transposed first.

    Rows lie along `axis` and columns along the last axis. The others are batch axes.
    """

    inputs = ("A", "B")

    axis: int = -2

    def infer_shape(self, A: Shape, B: Shape) -> Shape:
        return self.product_shape(A, B)

    def reference(self, A: Array, B: Array) -> Any:
        return self.product(A, B)


@register("_linalg_gemm", "linalg_gemm")
class Gemm(_ScaledProduct):
    """y = alpha * A @ B + beta * C for each triple of matrices. A and B may be transposed first.

    Rows lie along `axis` and columns along the last axis. The others are batch axes.
    """

    inputs = ("A", "B", "C")

    beta: float = 1.0
    axis: int = -2

    def infer_shape(self, A: Shape, B: Shape, C: Shape) -> Shape:
        shape = self.product_shape(A, B)
        if shape != C:
            raise MXNetError(f"C has shape {C}, expected {shape}")
        return shape

    def reference(self, A: Array, B: Array, C: Array) -> Any:
        return self.product(A, B) + self.beta * C if self.beta else self.product(A, B)

    def gradient(self, F: Namespace[Any], grad: Any, A: Any, B: Any, needed: Needed) -> Any:
        for_c = F._mul_scalar(grad, scalar=self.beta) if needed[2] else None
        return [*super().gradient(F, grad, A, B, needed), for_c]
