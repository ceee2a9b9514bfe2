"""Inverses and determinants of square matrices."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.linalg.matrices import (
    OnSquareMatrices,
    order_of,
    transposed,
    where_usable,
)
from addback.ops.gradient import Namespace
from addback.ops.registry import register


def _inverse(A: Array, usable: Any = True) -> Array:
    return where_usable(lambda x: [np.linalg.inv(x)], A, usable)[0]


def _signs_and_logarithms(A: Array) -> list[Array]:
    return where_usable(np.linalg.slogdet, A)


def _cofactors_by_svd(A: Array) -> Any:
    """Unlike det(A) times the inverse, this holds for singular matrices."""
    left, values, right = np.linalg.svd(A)
    others = np.where(np.eye(A.shape[-1], dtype=bool), 1, values[..., None, :]).prod(-1)
    return np.linalg.det(left @ right)[..., None, None] * (left * others[..., None, :]) @ right


@register("_linalg_inverse", "linalg_inverse")
class Inverse(OnSquareMatrices):
    """The inverse of each matrix. A singular matrix is refused."""

    def reference(self, A: Array) -> Any:
        try:
            return _inverse(A)
        except np.linalg.LinAlgError:
            raise MXNetError("a matrix is singular, so it has no inverse") from None

    def gradient(self, F: Namespace[Any], grad: Any, output: Any) -> Any:
        left = F._linalg_gemm2(output, grad, transpose_a=True)
        return F._linalg_gemm2(left, output, transpose_b=True, alpha=-1)


@register("_linalg_det", "linalg_det")
class Determinant(OnSquareMatrices):
    """The determinant of each matrix."""

    def infer_shape(self, A: Shape) -> Shape:
        order_of(A)
        return A[:-2]

    def reference(self, A: Array) -> Any:
        return where_usable(lambda x: [np.linalg.det(x)], A)[0]

    def backward(self, grad: Array, A: Array) -> Any:
        determinants = self.reference(A)
        singular = determinants == 0
        cofactors = determinants[..., None, None] * transposed(_inverse(A, ~singular))
        cofactors[singular] = _cofactors_by_svd(A[singular].astype(np.float64))
        return grad.reshape(*A.shape[:-2], 1, 1) * cofactors


@register("_linalg_slogdet", "linalg_slogdet")
class SignAndLogDeterminant(OnSquareMatrices):
    """The sign of each matrix's determinant, and the logarithm of its absolute value.

    A singular matrix gives 0 and -inf, and its gradient is NaN.
    """

    outputs = ("output0", "output1")

    def infer_shape(self, A: Shape) -> Shape:
        order_of(A)
        return A[:-2]

    def reference(self, A: Array) -> Any:
        return _signs_and_logarithms(A)

    def backward(self, grads: list[Array], A: Array, output0: Array) -> Any:
        batch = A.shape[:-2]
        return grads[1].reshape(*batch, 1, 1) * transposed(_inverse(A, output0.reshape(batch) != 0))
