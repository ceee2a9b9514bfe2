"""The Cholesky, singular value and eigenvalue decompositions, and the pseudo-inverse."""

from __future__ import annotations

from typing import Any, ClassVar, Literal

import numpy as np

from addback.core.errors import BadValue
from addback.core.types import Array, DType, Shape
from addback.ops.composite import Composite, cast
from addback.ops.definitions.linalg.matrices import order_of, transposed, where_usable
from addback.ops.definitions.numpy.promotion import floating
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register

# Rounding splits a repeated real eigenvalue into a complex pair. Relative to the largest one.
_NEGLIGIBLE_IMAGINARY_PART = 1e-6


def _sides(A: Shape) -> Shape:
    if len(A) < 2:
        raise BadValue(f"A has shape {A}, expected (..., m, n)")
    return A[-2:]


class _OfMatrices(Op):
    """Integers give float32."""

    inputs: ClassVar[tuple[str, ...]] = ("A",)
    is_literal = True

    def infer_dtype(self, A: DType, *others: DType) -> DType:
        return floating(A)


@register("_npi_cholesky")
class Cholesky(_OfMatrices, Composite):
    """`np.linalg.cholesky`."""

    def expand(self, F: Namespace[Any], A: Any) -> Any:
        return F._linalg_potrf(cast(F, A, floating(A.dtype)))


@register("_npi_eigh")
class Eigh(_OfMatrices, Composite):
    """`np.linalg.eigh`."""

    outputs: ClassVar[tuple[str, ...]] = ("output0", "output1")

    UPLO: Literal["L", "U"] = "L"

    def expand(self, F: Namespace[Any], A: Any) -> Any:
        order_of(A.shape)
        A = cast(F, A, floating(A.dtype))
        rows, values = F._linalg_syevd(A if self.UPLO == "L" else swapped(F, A))
        return [values, swapped(F, rows)] if len(self.outputs) > 1 else values


@register("_npi_eigvalsh")
class Eigvalsh(Eigh):
    """`np.linalg.eigvalsh`."""

    outputs = ("output",)


def swapped(F: Namespace[Any], A: Any) -> Any:
    return F.SwapAxis(A, dim1=len(A.shape) - 2, dim2=len(A.shape) - 1)


def _real(values: Array) -> Array:
    scale = np.abs(values).max(-1, keepdims=True, initial=0)
    if (np.abs(values.imag) > _NEGLIGIBLE_IMAGINARY_PART * scale).any():
        raise BadValue("a matrix has complex eigenvalues, which no mx.np array holds")
    return values.real


@register("_npi_eigvals")
class Eigvals(_OfMatrices):
    """`np.linalg.eigvals`, where they are real."""

    def infer_shape(self, A: Shape) -> Shape:
        order_of(A)
        return A[:-1]

    def reference(self, A: Array) -> Any:
        return where_usable(lambda x: [_real(np.linalg.eigvals(x))], A)[0]


@register("_npi_eig")
class Eig(_OfMatrices):
    """`np.linalg.eig`, where the eigenvalues are real."""

    outputs = ("output0", "output1")

    def infer_shape(self, A: Shape) -> list[Shape]:
        order_of(A)
        return [A[:-1], A]

    def reference(self, A: Array) -> Any:
        def decompose(matrices: Array) -> list[Array]:
            values, vectors = np.linalg.eig(matrices)
            vectors = vectors.real + vectors.imag  # a conjugate pair becomes two real vectors
            return [_real(values), vectors / np.linalg.norm(vectors, axis=-2, keepdims=True)]

        return where_usable(decompose, A)


def _reciprocal(x: Array) -> Any:
    """0 for 0, where the singular vectors are not unique, and turning them leaves A as it is."""
    return 1 / np.where(x == 0, np.inf, x)


@register("_npi_svd")
class Svd(_OfMatrices):
    """U, s and V with A = U @ diag(s) @ V, where s has min(m, n) values, which descend."""

    outputs = ("output0", "output1", "output2")

    def infer_shape(self, A: Shape) -> list[Shape]:
        count = min(_sides(A))
        return [(*A[:-1], count), (*A[:-2], count), (*A[:-2], count, A[-1])]

    def reference(self, A: Array) -> Any:
        return where_usable(lambda x: np.linalg.svd(x, full_matrices=False), A)

    def backward(self, grads: list[Array], results: list[Array]) -> Any:
        (for_u, for_s, for_v), (U, s, V) = grads, (x.astype(np.float64) for x in results)
        across, down = s[..., None, :], s[..., :, None]
        left, right = transposed(U) @ for_u, V @ transposed(for_v)
        turns = (left - transposed(left)) * across + down * (right - transposed(right))
        inner = turns * _reciprocal(across**2 - down**2) @ V + for_s[..., None] * V
        # The longer singular vectors can also leave the space that they span.
        if V.shape[-1] > s.shape[-1]:
            inner += _reciprocal(down) * (for_v - transposed(right) @ V)
        if U.shape[-2] > s.shape[-1]:
            return U @ inner + (for_u - U @ left) * _reciprocal(across) @ V
        return U @ inner


class _PseudoInverse(_OfMatrices):
    hermitian: bool = False

    def infer_shape(self, A: Shape, rcond: Shape = ()) -> Shape:
        rows, columns = _sides(A)
        if len(rcond) > len(A) - 2 or any(1 != m != n for m, n in zip(rcond[::-1], A[-3::-1])):
            raise BadValue(f"rcond has shape {rcond}, which does not broadcast to {A[:-2]}")
        if self.hermitian:
            order_of(A)
        return (*A[:-2], columns, rows)

    def inverted(self, A: Array, rcond: Any) -> Array:
        return where_usable(lambda x: [np.linalg.pinv(x, rcond, self.hermitian)], A)[0]


@register("_npi_pinv")
class Pinv(_PseudoInverse):
    """`np.linalg.pinv`, with an `rcond` for each matrix."""

    inputs = ("A", "rcond")
    own_dtype = ("rcond",)

    def reference(self, A: Array, rcond: Array) -> Any:
        return self.inverted(A, rcond)


@register("_npi_pinv_scalar_rcond")
class PinvWithNumber(_PseudoInverse):
    """`np.linalg.pinv`."""

    rcond: float = 1e-15

    def reference(self, A: Array) -> Any:
        return self.inverted(A, self.rcond)
