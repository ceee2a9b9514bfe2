"""Sums, products, extremes and truth along axes.

MXNet's `sum`, `max`, `min`, `all` and `any` have `keepdims` where NumPy's and the methods have
`out`, so a boolean in that place means `keepdims`.
"""

from __future__ import annotations

from typing import Any

from addback.numpy.applying import Operand, apply

__all__ = [
    "all", "alltrue", "amax", "amin", "any", "argmax", "argmin", "cumsum", "max", "mean", "min",
    "prod", "product", "sometrue", "sum",
]  # fmt: skip


def _reduce(
    operator: str, a: Operand, axis: Any, out: Any, keepdims: bool, /, **options: Any
) -> Operand:
    if type(out) is bool:
        out, keepdims = None, out
    return apply(operator, a, axis=axis, out=out, keepdims=keepdims, **options)


def sum(
    a: Operand,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: float | None = None,
    **kwargs: Any,
) -> Operand:
    """The sum along one axis, several or all. Booleans and bytes give int64."""
    return _reduce("_np_sum", a, axis, out, keepdims, dtype=dtype, initial=initial, **kwargs)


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
    return _reduce("_np_max", a, axis, out, keepdims, **kwargs)


def min(
    a: Operand, axis: Any = None, out: Any = None, keepdims: bool = False, **kwargs: Any
) -> Operand:
    """The smallest element along one axis, several or all."""
    return _reduce("_np_min", a, axis, out, keepdims, **kwargs)


def all(
    a: Operand, axis: Any = None, out: Any = None, keepdims: bool = False, **kwargs: Any
) -> Operand:
    """Whether every element along one axis, several or all is nonzero."""
    return _reduce("_np_all", a, axis, out, keepdims, **kwargs)


def any(
    a: Operand, axis: Any = None, out: Any = None, keepdims: bool = False, **kwargs: Any
) -> Operand:
    """Whether some element along one axis, several or all is nonzero."""
    return _reduce("_np_any", a, axis, out, keepdims, **kwargs)


def argmax(a: Operand, axis: int | None = None, out: Any = None, **kwargs: Any) -> Operand:
    """The index of the first maximum along `axis`, or in the flat array, as int64."""
    return apply("_npi_argmax", a, axis=axis, out=out, **kwargs)


def argmin(a: Operand, axis: int | None = None, out: Any = None, **kwargs: Any) -> Operand:
    """The index of the first minimum along `axis`, or in the flat array, as int64."""
    return apply("_npi_argmin", a, axis=axis, out=out, **kwargs)


def cumsum(
    a: Operand, axis: int | None = None, dtype: Any = None, out: Any = None, **kwargs: Any
) -> Operand:
    """The running sums along `axis`, or of the flat array."""
    return apply("_np_cumsum", a, axis=axis, dtype=dtype, out=out, **kwargs)


amax, amin, product, alltrue, sometrue = max, min, prod, all, any
