"""Sums, extremes and statistics along axes."""

from __future__ import annotations

from typing import Any

from addback.numpy.applying import Operand, apply

__all__ = ["amax", "amin", "max", "mean", "min", "prod", "product", "sum"]


def sum(
    a: Operand,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: float | None = None,
    **kwargs: Any,
) -> Operand:
    """The sum along one axis, several or all. Booleans give int64."""
    options = {"axis": axis, "dtype": dtype, "keepdims": keepdims, "initial": initial}
    return apply("_np_sum", a, out=out, **options, **kwargs)


def prod(
    a: Operand,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: float | None = None,
    **kwargs: Any,
) -> Operand:
    """The product along one axis, several or all."""
    options = {"axis": axis, "dtype": dtype, "keepdims": keepdims, "initial": initial}
    return apply("_np_prod", a, out=out, **options, **kwargs)


def mean(
    a: Operand,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    **kwargs: Any,
) -> Operand:
    """The mean along one axis, several or all. Integers give float32."""
    return apply("_npi_mean", a, axis=axis, dtype=dtype, out=out, keepdims=keepdims, **kwargs)


def max(
    a: Operand, axis: Any = None, out: Any = None, keepdims: bool = False, **kwargs: Any
) -> Operand:
    """The largest element along one axis, several or all."""
    return apply("_np_max", a, axis=axis, out=out, keepdims=keepdims, **kwargs)


def min(
    a: Operand, axis: Any = None, out: Any = None, keepdims: bool = False, **kwargs: Any
) -> Operand:
    """The smallest element along one axis, several or all."""
    return apply("_np_min", a, axis=axis, out=out, keepdims=keepdims, **kwargs)


amax, amin, product = max, min, prod
