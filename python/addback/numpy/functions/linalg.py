"""Linear algebra on stacks of matrices, which lie along the last two axes."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.errors import BadValue
from addback.numpy.applying import Operand, apply, kind_of
from addback.numpy.fallback import on_numpy
from addback.ops.definitions.numpy import norms
from addback.ops.python_operators import SCALAR_TYPES

_IN_NUMPY = ["cond", "lstsq", "matrix_power", "matrix_rank", "multi_dot", "qr"]
globals().update({x: on_numpy(f"linalg.{x}", getattr(np.linalg, x)) for x in _IN_NUMPY})

__all__ = [
    "cholesky", "det", "eig", "eigh", "eigvals", "eigvalsh", "inv", "norm", "pinv", "slogdet",
    "solve", "svd", "tensorinv", "tensorsolve", *_IN_NUMPY,
]  # fmt: skip

_NAMED_NORMS = {"fro": norms.FROBENIUS, "f": norms.FROBENIUS, "nuc": norms.NUCLEAR}


def norm(
    x: Operand, ord: Any = None, axis: Any = None, keepdims: bool = False, **kwargs: Any
) -> Operand:
    """The norm of vectors along one axis, or of matrices along two. By default it is Euclidean.

    `ord` is a number, "inf" or "-inf", and for matrices also "fro" or "nuc".
    """
    if ord is None:
        ord, flag = 2, norms.OF_ALL_ELEMENTS if axis is None else norms.FROBENIUS
    elif ord in _NAMED_NORMS:
        ord, flag = 2, _NAMED_NORMS[ord]
    elif isinstance(ord, str) and ord not in ("inf", "-inf"):
        raise BadValue(f"ord is {ord!r}, expected a number, 'inf', '-inf', 'fro' or 'nuc'")
    else:
        flag = norms.SPECTRAL if np.size(axis) == 2 else norms.BY_ORDER
    options = {"ord": float(ord), "axis": axis, "keepdims": keepdims, "flag": flag}
    return apply("_npi_norm", x, **options, **kwargs)


def svd(a: Operand, **kwargs: Any) -> tuple[Operand, ...]:
    """u, s and v with a = u @ diag(s) @ v, as NumPy gives them with `full_matrices=False`."""
    return tuple(apply("_npi_svd", a, **kwargs))


def cholesky(a: Operand, **kwargs: Any) -> Operand:
    """The lower triangular L with a = L @ L.T. It reads the lower triangle of `a`."""
    return apply("_npi_cholesky", a, **kwargs)


def inv(a: Operand, **kwargs: Any) -> Operand:
    """The inverse. A singular matrix is refused."""
    return apply("_linalg_inverse", a, **kwargs)


def det(a: Operand, **kwargs: Any) -> Operand:
    """The determinant."""
    return apply("_linalg_det", a, **kwargs)


def slogdet(a: Operand, **kwargs: Any) -> tuple[Operand, ...]:
    """The sign of the determinant, and the logarithm of its absolute value."""
    return tuple(apply("_linalg_slogdet", a, **kwargs))


def solve(a: Operand, b: Operand, **kwargs: Any) -> Operand:
    """The x with a @ x = b. `b` holds vectors if it has one axis, or one fewer than `a`."""
    return apply("_npi_solve", a, b, **kwargs)


def pinv(a: Operand, rcond: Any = 1e-15, hermitian: bool = False, **kwargs: Any) -> Operand:
    """The pseudo-inverse, without the singular values up to `rcond` times the largest."""
    if isinstance(rcond, SCALAR_TYPES):
        return apply("_npi_pinv_scalar_rcond", a, rcond=rcond, hermitian=hermitian, **kwargs)
    return apply("_npi_pinv", a, kind_of(a)._operand(rcond), hermitian=hermitian, **kwargs)


def tensorinv(a: Operand, ind: int = 2, **kwargs: Any) -> Operand:
    """The inverse under `tensordot` over `ind` axes."""
    return apply("_npi_tensorinv", a, ind=ind, **kwargs)


def tensorsolve(a: Operand, b: Operand, axes: Any = None, **kwargs: Any) -> Operand:
    """The x with tensordot(a, x, x.ndim) = b, once `axes` of `a` are moved to the end."""
    return apply("_npi_tensorsolve", a, b, a_axes=axes, **kwargs)


def eig(a: Operand, **kwargs: Any) -> tuple[Operand, ...]:
    """The eigenvalues, which must be real, and a column with a unit eigenvector for each."""
    return tuple(apply("_npi_eig", a, **kwargs))


def eigvals(a: Operand, **kwargs: Any) -> Operand:
    """The eigenvalues, which must be real."""
    return apply("_npi_eigvals", a, **kwargs)


def eigh(a: Operand, UPLO: str = "L", **kwargs: Any) -> tuple[Operand, ...]:
    """`eig` in ascending order, for the symmetric matrix with this lower or upper triangle."""
    return tuple(apply("_npi_eigh", a, UPLO=UPLO, **kwargs))


def eigvalsh(a: Operand, UPLO: str = "L", **kwargs: Any) -> Operand:
    """The eigenvalues of `eigh`."""
    return apply("_npi_eigvalsh", a, UPLO=UPLO, **kwargs)
