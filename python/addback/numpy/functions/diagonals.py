"""Diagonals and triangles of matrices. Diagonals are counted upwards from the main one."""

from __future__ import annotations

from typing import Any

from addback.numpy.applying import Operand, apply

__all__ = ["diag", "diagflat", "diagonal", "trace", "tril"]


def diag(array: Operand, k: int = 0, **kwargs: Any) -> Operand:
    """Diagonal `k` of a matrix, or the square matrix that has a vector there."""
    return apply("_np_diag", array, k=k, **kwargs)


def diagflat(array: Operand, k: int = 0, **kwargs: Any) -> Operand:
    """The square matrix with all the elements on diagonal `k`."""
    return apply("_np_diagflat", array, k=k, **kwargs)


def diagonal(a: Operand, offset: int = 0, axis1: int = 0, axis2: int = 1, **kwargs: Any) -> Operand:
    """A copy of a diagonal of two axes, which the last axis of the result replaces."""
    return apply("_np_diagonal", a, offset=offset, axis1=axis1, axis2=axis2, **kwargs)


def trace(
    a: Operand, offset: int = 0, axis1: int = 0, axis2: int = 1, out: Any = None, **kwargs: Any
) -> Operand:
    """The sum along a diagonal of two axes."""
    return apply("_np_trace", a, offset=offset, axis1=axis1, axis2=axis2, out=out, **kwargs)


def tril(m: Operand, k: int = 0, **kwargs: Any) -> Operand:
    """A copy with zeros above diagonal `k` of the last two axes."""
    return apply("_npi_tril", m, k=k, **kwargs)
