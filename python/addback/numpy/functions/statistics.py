"""Spreads, weighted means, percentiles, counts and differences."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.ndarray.array import NDArray
from addback.numpy.applying import OPERANDS, Operand, apply, kind_of
from addback.numpy.destinations import Unimplemented
from addback.ops.definitions.numpy.promotion import beside_number
from addback.ops.python_operators import SCALAR_TYPES

__all__ = [
    "average", "bincount", "diff", "ediff1d", "histogram", "percentile", "polyval", "quantile",
    "std", "var",
]  # fmt: skip


def var(
    a: Operand,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: int = 0,
    keepdims: bool = False,
    **kwargs: Any,
) -> Operand:
    """The sum of squared deviations from the mean, divided by their number less `ddof`."""
    return apply(
        "_npi_var", a, axis=axis, dtype=dtype, out=out, ddof=ddof, keepdims=keepdims, **kwargs
    )


def std(
    a: Operand,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: int = 0,
    keepdims: bool = False,
    **kwargs: Any,
) -> Operand:
    """The square root of `var`."""
    return apply(
        "_npi_std", a, axis=axis, dtype=dtype, out=out, ddof=ddof, keepdims=keepdims, **kwargs
    )


def average(
    a: Operand,
    axis: Any = None,
    weights: Any = None,
    returned: bool = False,
    out: Any = None,
    **kwargs: Any,
) -> Any:
    """The weighted mean, and with `returned` the sum of the weights too.

    The weights have the shape of `a`, or are a vector along `axis`.
    """
    inputs = _operands(a, weights)
    options = {"axis": axis, "returned": returned, "weighted": weights is not None}
    found = apply("_npi_average", *inputs, out=out, **options, **kwargs)
    return tuple(found) if returned else found


def percentile(
    a: Operand,
    q: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool | None = None,
    interpolation: str = "linear",
    keepdims: bool = False,
    **kwargs: Any,
) -> Operand:
    """The values below which `q` percent of the elements lie. `a` is never overwritten."""
    kwargs |= {"axis": axis, "keepdims": keepdims, "out": out}
    kwargs["interpolation"] = kwargs.pop("method", interpolation)  # NumPy's newer name
    if isinstance(q, SCALAR_TYPES):
        return apply("_npi_percentile", a, q_scalar=float(q), **kwargs)
    return apply("_npi_percentile", *_operands(a, _in_float64(q)), **kwargs)


def quantile(
    a: Operand,
    q: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool | None = None,
    interpolation: str = "linear",
    keepdims: bool = False,
    **kwargs: Any,
) -> Operand:
    """`percentile`, for `q` from 0 to 1."""
    percents = (float(q) if isinstance(q, SCALAR_TYPES) else _in_float64(q)) * 100
    return percentile(a, percents, axis, out, overwrite_input, interpolation, keepdims, **kwargs)


def histogram(
    a: Operand,
    bins: Any = 10,
    range: Any = None,
    normed: None = None,
    weights: None = None,
    density: None = None,
) -> tuple[Operand, Operand]:
    """The number of elements in each bin, and the edges. `bins` is their number, or the edges.

    For a symbol, a number of bins needs a `range`.
    """
    if normed or density or weights is not None or isinstance(bins, str):
        raise Unimplemented("histogram: normed, weights, density and rules for bins are missing")
    if not isinstance(bins, int | np.integer):
        counts, edges = apply("_npi_histogram", *_operands(a, bins))
        return counts, edges
    if range is None and isinstance(a, NDArray):
        values = a._elements()
        range = (values.min(), values.max()) if values.size else (0, 1)
    ends = None if range is None else tuple(map(float, range))
    counts, edges = apply("_npi_histogram", a, bin_cnt=int(bins), range=ends)
    return counts, edges


def bincount(x: Operand, weights: Any = None, minlength: int = 0) -> Operand:
    """How often each integer from 0 on occurs in a vector, or the sum of its weights."""
    inputs = _operands(x, weights)
    return apply("_npi_bincount", *inputs, minlength=minlength, has_weights=weights is not None)


def diff(
    a: Operand, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None, **kwargs: Any
) -> Operand:
    """Each element less the one before it along `axis`, taken `n` times."""
    if n and not (prepend is None and append is None):
        a = _with_ends("_npi_bordered", a, prepend, append, axis=axis)
    return apply("_npi_diff", a, n=n, axis=axis, **kwargs)


def ediff1d(ary: Operand, to_end: Any = None, to_begin: Any = None) -> Operand:
    """The differences of the flat array, between the elements of `to_begin` and `to_end`."""
    return _with_ends("_npi_ediff1d", ary, to_begin, to_end)


def polyval(p: Any, x: Any) -> Operand:
    """The polynomial with the coefficients `p`, the highest power's first, at each element of x."""
    if isinstance(x, SCALAR_TYPES) and isinstance(p, NDArray):
        x = np.array(x, beside_number(p._spec.dtype, not isinstance(x, float | np.floating)))
    return apply("_npi_polyval", *_operands(p, x))


def _operands(*values: Any) -> list[Operand]:
    """Those that are not None, with lists and NumPy's arrays converted."""
    kind = kind_of(*values)
    return [x if type(x) is kind else kind._operand(x) for x in values if x is not None]


def _in_float64(q: Any) -> Any:
    return q.astype(np.float64) if isinstance(q, OPERANDS) else np.asarray(q, np.float64)


def _with_ends(operator: str, a: Operand, begin: Any, end: Any, **options: Any) -> Operand:
    arrays = []
    for name, value in {"to_begin": begin, "to_end": end}.items():
        if isinstance(value, SCALAR_TYPES):
            options[f"{name}_scalar"] = float(value)
        elif value is not None:
            options[f"{name}_arr_given"] = True
            arrays.append(value)
    return apply(operator, *_operands(a, *arrays), **options)
