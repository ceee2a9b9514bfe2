"""What the operators on stacks of matrices share. The last two axes hold the matrices."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.operator import Op


def order_of(A: Shape) -> int:
    """The number of rows of square matrices."""
    if len(A) < 2 or A[-1] != A[-2]:
        raise MXNetError(f"A has shape {A}, expected (..., n, n)")
    return A[-1]


def transposed(A: Array) -> Array:
    return A.swapaxes(-1, -2)


def triangle(A: Array, lower: bool) -> Array:
    """A with zeros in place of the other triangle."""
    return np.tril(A) if lower else np.triu(A)


def mirrored(A: Array) -> Any:
    """The symmetric matrices that have the lower triangles of A."""
    return np.tril(A) + transposed(np.tril(A, -1))


def solve_triangular(A: Array, B: Array, lower: bool) -> Array:
    """X with A @ X = B, in float64. Only one triangle of A is read.

    NumPy has no such solver. Halving A leaves most of the work to matrix products.
    """
    A, X = A.astype(np.float64, copy=False), B.astype(np.float64, order="C")

    def solve(begin: int, end: int) -> None:
        if end - begin <= 1:
            X[..., begin:end, :] /= A[..., begin:end, begin:end]
            return
        middle = (begin + end) // 2
        halves = slice(begin, middle), slice(middle, end)
        first, second = halves if lower else halves[::-1]
        solve(first.start, first.stop)
        X[..., second, :] -= A[..., second, first] @ X[..., first, :]
        solve(second.start, second.stop)

    if X.size:
        solve(0, A.shape[-1])
    return X


def where_usable(
    function: Callable[[Array], Sequence[Array]], A: Array, usable: Any = True
) -> list[Array]:
    """`function`'s results in float64, with NaN for each matrix that is not finite or `usable`.

    LAPACK may fail for the whole stack on such a matrix, or lose its NaN.
    """
    usable = np.isfinite(A).all((-1, -2)) & usable
    stand_ins = np.where(usable[..., None, None], A, np.eye(*A.shape[-2:]))
    return [
        np.where(usable.reshape(usable.shape + (1,) * (y.ndim - usable.ndim)), y, np.nan)
        for y in function(stand_ins)
    ]


class OnSquareMatrices(Op):
    inputs: ClassVar[tuple[str, ...]] = ("A",)
    floats_only = True

    def infer_shape(self, A: Shape) -> Shape | list[Shape]:
        order_of(A)
        return A
