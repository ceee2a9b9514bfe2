"""The Cholesky, LQ and symmetric eigenvalue factorizations."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.linalg.matrices import (
    OnSquareMatrices,
    mirrored,
    order_of,
    solve_triangular,
    transposed,
    where_usable,
)
from addback.ops.operator import Op
from addback.ops.registry import register


@register("_linalg_potrf", "linalg_potrf")
class Cholesky(OnSquareMatrices):
    """The lower triangular L with A = L @ L.T, for symmetric positive definite A.

    Only the lower triangle of A is read, and the gradient is symmetric. With `lower=False` it
    reads the upper triangle and gives L.T.
    """

    lower: bool = True

    def as_lower(self, A: Array) -> Array:
        return A if self.lower else transposed(A)

    def reference(self, A: Array) -> Any:
        read = np.tril(self.as_lower(A))
        if not np.isfinite(read).all():
            raise MXNetError("a matrix is not finite, so it is not positive definite")
        try:
            return self.as_lower(np.linalg.cholesky(read))
        except np.linalg.LinAlgError:
            raise MXNetError("a matrix is not positive definite") from None

    def backward(self, grad: Array, output: Array) -> Any:
        upper = transposed(self.as_lower(output)).astype(np.float64)
        inner = mirrored(upper @ np.tril(self.as_lower(grad))) / 2
        half = solve_triangular(upper, inner, lower=False)
        return solve_triangular(upper, transposed(half), lower=False)


@register("_linalg_potri", "linalg_potri")
class InverseFromCholesky(OnSquareMatrices):
    """The inverse of A @ A.T, where A is a lower triangular factor such as `potrf` gives.

    With `lower=False`, that of A.T @ A for upper triangular A.
    """

    lower: bool = True

    def as_lower(self, A: Array) -> Array:
        return A if self.lower else transposed(A)

    def reference(self, A: Array) -> Any:
        identity = np.broadcast_to(np.eye(A.shape[-1]), A.shape)
        inverse = solve_triangular(self.as_lower(A), identity, lower=True)
        return transposed(inverse) @ inverse

    def backward(self, grad: Array, A: Array, output: Array) -> Any:
        product = (grad + transposed(grad)) @ output.astype(np.float64)
        # output @ L is the inverse of L.T, which a solve gives more exactly.
        solved = solve_triangular(self.as_lower(A), product, lower=True)
        return self.as_lower(-np.tril(transposed(solved)))


@register("_linalg_gelqf", "linalg_gelqf")
class LQ(Op):
    """Q and L with A = L @ Q, where Q has orthonormal rows and L is lower triangular.

    A has full rank, and no more rows than columns.
    """

    inputs = ("A",)
    outputs = ("output0", "output1")
    floats_only = True

    def infer_shape(self, A: Shape) -> list[Shape]:
        if len(A) < 2 or A[-2] > A[-1]:
            raise MXNetError(f"A has shape {A}, expected (..., m, n) with m <= n")
        return [A, (*A[:-1], A[-2])]

    def reference(self, A: Array) -> Any:
        return list(map(transposed, where_usable(np.linalg.qr, transposed(A))))

    def backward(self, grads: list[Array], results: list[Array]) -> Any:
        (for_q, for_l), (Q, L) = grads, (x.astype(np.float64) for x in results)
        inner = mirrored(transposed(L) @ np.tril(for_l) - for_q @ transposed(Q))
        return solve_triangular(transposed(L), for_q + inner @ Q, lower=False)


@register("_linalg_syevd")
class SymmetricEigenvalues(OnSquareMatrices):
    """U and L with A = U.T @ diag(L) @ U, for symmetric A. The eigenvalues L ascend.

    Each row of U is an eigenvector whose largest element is positive. Only the lower triangle of A
    is read, and the gradient is symmetric.
    """

    outputs = ("output0", "output1")

    def infer_shape(self, A: Shape) -> list[Shape]:
        order_of(A)
        return [A, A[:-1]]

    def reference(self, A: Array) -> Any:
        if not A.size:
            return A, np.empty(A.shape[:-1])
        values, columns = where_usable(np.linalg.eigh, np.tril(A))
        rows = transposed(columns).astype(A.dtype)  # rounded first, so that ties are ties
        largest = np.take_along_axis(rows, np.abs(rows).argmax(-1)[..., None], -1)
        return rows * np.sign(largest), values

    def backward(self, grads: list[Array], results: list[Array]) -> Any:
        U, L = (x.astype(np.float64) for x in results)
        turns, gaps = grads[0] @ transposed(U), L[..., :, None] - L[..., None, :]
        # Turning eigenvectors of one eigenvalue into each other leaves A as it is.
        inner = (turns - transposed(turns)) / np.where(gaps == 0, np.inf, 2 * gaps)
        return transposed(U) @ (inner @ U + grads[1][..., None] * U)
