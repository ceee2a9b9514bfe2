"""Systems of linear equations, in matrices or in tensors that stand for them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from addback.core.errors import BadValue
from addback.core.types import Array, DType, Shape
from addback.ops.composite import Composite, cast
from addback.ops.definitions.linalg.matrices import order_of, where_usable
from addback.ops.definitions.numpy.decompositions import swapped
from addback.ops.definitions.numpy.enlarging import broadcast
from addback.ops.definitions.numpy.promotion import Promoting, floating, promoted
from addback.ops.definitions.shared.axes import normalize_axes
from addback.ops.definitions.shared.broadcasting import reshaped
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register


@register("_npi_solve_matrices")
class SolveMatrices(Op):
    """The X with A @ X = B, for two stacks of equally many matrices."""

    inputs = ("A", "B")
    is_literal = floats_only = True

    def infer_shape(self, A: Shape, B: Shape) -> Shape:
        order_of(A)
        if A[:-1] != B[:-1]:
            raise BadValue(f"A has shape {A} and B {B}, expected (..., n, n) and (..., n, k)")
        return B

    def reference(self, A: Array, B: Array) -> Any:
        try:
            return where_usable(lambda x: [np.linalg.solve(x, B)], A)[0]
        except np.linalg.LinAlgError:
            raise BadValue("a matrix is singular, so there is no single solution") from None

    def gradient(self, F: Namespace[Any], grad: Any, A: Any, output: Any, needed: Any) -> Any:
        for_b = F._npi_solve_matrices(swapped(F, A), grad)
        for_a = F._linalg_gemm2(for_b, output, transpose_b=True, alpha=-1) if needed[0] else None
        return for_a, for_b


class _Solving(Promoting):
    def infer_dtype(self, *dtypes: DType) -> DType:
        return floating(promoted(*dtypes))


@register("_npi_solve")
class Solve(_Solving):
    """`np.linalg.solve`. B holds vectors if it has one axis, or one fewer than A."""

    inputs = ("A", "B")

    def expand(self, F: Namespace[Any], A: Any, B: Any) -> Any:
        order, dtype = order_of(A.shape), self.infer_dtype(A.dtype, B.dtype)
        has_vectors = len(B.shape) in (1, len(A.shape) - 1)
        shape = (*B.shape, 1) if has_vectors else B.shape
        pairs = zip(A.shape[-3::-1], shape[-3::-1])
        if shape[-2:-1] != (order,) or any(1 != m != n != 1 for m, n in pairs):
            expected = f"(..., {order})" if has_vectors else f"(..., {order}, k)"
            raise BadValue(f"B has shape {B.shape}, expected {expected} to go with A's {A.shape}")
        stack = np.broadcast_shapes(A.shape[:-2], shape[:-2])
        X = F._npi_solve_matrices(
            broadcast(F, cast(F, A, dtype), stack + A.shape[-2:]),
            broadcast(F, reshaped(F, cast(F, B, dtype), shape), stack + shape[-2:]),
        )
        return reshaped(F, X, X.shape[:-1]) if has_vectors else X


@register("_npi_tensorsolve")
class TensorSolve(_Solving):
    """`np.linalg.tensorsolve`."""

    inputs = ("a", "b")

    a_axes: tuple[int, ...] | None = None

    def expand(self, F: Namespace[Any], a: Any, b: Any) -> Any:
        last = normalize_axes(self.a_axes or (), a.shape)
        if last:
            a = F._np_transpose(a, axes=[*(i for i in range(len(a.shape)) if i not in last), *last])
        shape, order = a.shape[len(b.shape) - len(a.shape) :], math.prod(b.shape)
        if math.prod(shape) != order or math.prod(a.shape) != order**2:
            raise BadValue(f"shapes {a.shape} and {b.shape} do not make a square system")
        x = F._npi_solve(reshaped(F, a, (order, order)), reshaped(F, b, (order, 1)))
        return reshaped(F, x, shape)


@register("_npi_tensorinv")
class TensorInverse(Composite):
    """`np.linalg.tensorinv`."""

    inputs = ("a",)

    ind: int = 2

    def infer_dtype(self, a: DType) -> DType:
        return floating(a)

    def expand(self, F: Namespace[Any], a: Any) -> Any:
        rows, columns = a.shape[: self.ind], a.shape[self.ind :]
        if self.ind < 1 or math.prod(rows) != math.prod(columns):
            raise BadValue(f"ind={self.ind} does not split shape {a.shape} into equal sizes")
        matrix = reshaped(F, cast(F, a, floating(a.dtype)), (math.prod(rows),) * 2)
        return reshaped(F, F._linalg_inverse(matrix), columns + rows)
