"""Functions that make arrays."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from addback.core.context import Context
from addback.core.errors import BadValue, UnsupportedValue
from addback.core.types import as_dtype
from addback.ndarray.array import NDArray
from addback.numpy.applying import Operand, apply, creates, kind_of, unary_function
from addback.ops.python_operators import SCALAR_TYPES

__all__ = [
    "arange",
    "blackman",
    "empty",
    "empty_like",
    "eye",
    "full",
    "full_like",
    "hamming",
    "hanning",
    "identity",
    "indices",
    "linspace",
    "logspace",
    "ones",
    "ones_like",
    "zeros",
    "zeros_like",
]

# The quick way, for calls without options.
_zeros_like = unary_function("zeros_like", "zeros_like", np.zeros_like)
_ones_like = unary_function("ones_like", "ones_like", np.ones_like)


def check_order(order: str) -> None:
    if order != "C":
        raise UnsupportedValue(f"order is {order!r}; only 'C' is supported")


def _number(value: Any) -> Any:
    """Graph files spell booleans as numbers, and an array of one element stands for it."""
    value = value.asscalar() if isinstance(value, NDArray) else value
    return int(value) if isinstance(value, bool | np.bool_) else value


@creates
def zeros(
    kind: Any, shape: Any, dtype: Any = None, order: str = "C", ctx: Context | None = None
) -> Operand:
    """Zeros, of float32 by default."""
    check_order(order)
    return kind._create("_npi_zeros", ctx, shape=shape, dtype=dtype)


@creates
def ones(
    kind: Any, shape: Any, dtype: Any = None, order: str = "C", ctx: Context | None = None
) -> Operand:
    """Ones, of float32 by default."""
    check_order(order)
    return kind._create("_npi_ones", ctx, shape=shape, dtype=dtype)


@creates
def empty(
    kind: Any, shape: Any, dtype: Any = None, order: str = "C", ctx: Context | None = None
) -> Operand:
    """An array whose elements are yet to be written, of float32 by default."""
    return zeros(kind, shape, dtype, order, ctx)


@creates
def full(
    kind: Any,
    shape: Any,
    fill_value: Any,
    dtype: Any = None,
    order: str = "C",
    ctx: Context | None = None,
    out: Any = None,
    **kwargs: Any,
) -> Operand:
    """A number or an array, broadcast to `shape`. By default a number gives float32 or bool."""
    check_order(order)
    if isinstance(fill_value, SCALAR_TYPES):
        if dtype is None and isinstance(out, NDArray):
            dtype = out.dtype
        if dtype is None and isinstance(fill_value, bool | np.bool_):
            dtype = np.bool_
        options = {"shape": shape, "dtype": dtype, "value": _number(fill_value)}
        return kind._create("_full", ctx, out=out, **options, **kwargs)
    if isinstance(fill_value, list | tuple):  # not through float32, which would round it
        fill_value = np.asarray(fill_value, as_dtype(dtype))
    values = kind._operand(fill_value)
    values = values if dtype is None else values.astype(dtype, copy=False)
    return kind._create("_npi_broadcast_to", ctx, values, shape=shape, out=out, **kwargs)


def full_like(
    a: Operand,
    fill_value: Any,
    dtype: Any = None,
    order: str = "C",
    ctx: Context | None = None,
    out: Any = None,
    **kwargs: Any,
) -> Operand:
    """One number, in the shape of `a`, and by default in its dtype and on its context."""
    check_order("C" if order in ("K", "A") else order)
    options = {"fill_value": _number(fill_value), "dtype": dtype, "out": out, **kwargs}
    if ctx is None:
        return apply("_npi_full_like", a, **options)
    return kind_of(a)._create("_npi_full_like", ctx, a, **options)


def zeros_like(
    a: Operand,
    dtype: Any = None,
    order: str = "C",
    ctx: Context | None = None,
    out: Any = None,
    **kwargs: Any,
) -> Operand:
    """Zeros in the shape of `a`, and by default in its dtype."""
    if dtype is None and order == "C" and ctx is None and out is None and not kwargs:
        return _zeros_like(a)
    return full_like(a, 0, dtype, order, ctx, out, **kwargs)


def ones_like(
    a: Operand,
    dtype: Any = None,
    order: str = "C",
    ctx: Context | None = None,
    out: Any = None,
    **kwargs: Any,
) -> Operand:
    """Ones in the shape of `a`, and by default in its dtype."""
    if dtype is None and order == "C" and ctx is None and out is None and not kwargs:
        return _ones_like(a)
    return full_like(a, 1, dtype, order, ctx, out, **kwargs)


def empty_like(
    prototype: Operand, dtype: Any = None, order: str = "C", subok: bool = False, shape: Any = None
) -> Operand:
    """An array yet to be written, by default in the shape and dtype of `prototype`."""
    made = zeros_like(prototype, dtype, order)
    return made if shape is None else apply("_npi_resize", made, new_shape=shape)


@creates
def arange(
    kind: Any,
    start: Any,
    stop: Any = None,
    step: Any = 1,
    dtype: Any = None,
    ctx: Context | None = None,
) -> Operand:
    """start, start + step, ... short of `stop`, in float32 by default. One bound is the stop."""
    start, stop = (0, start) if stop is None else (start, stop)
    options = {"start": _number(start), "stop": _number(stop), "step": _number(step)}
    return kind._create("_npi_arange", ctx, dtype=dtype, **options)


def _spacing(start: Any, stop: Any, num: Any, endpoint: bool, axis: int) -> dict[str, Any]:
    if axis not in (0, -1):
        raise BadValue(f"axis is {axis}, but the result has only one")
    bounds = {"start": _number(start), "stop": _number(stop)}
    return bounds | {"num": _number(num), "endpoint": endpoint}


@creates
def linspace(
    kind: Any,
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
    axis: int = 0,
    ctx: Context | None = None,
) -> Operand:
    """`num` evenly spaced values between two numbers, and with `retstep` their distance too."""
    options = _spacing(start, stop, num, endpoint, axis)
    start, stop = options["start"], options["stop"]
    if as_dtype(dtype).kind == "i" and min(start, stop) < 0:  # a cast would round towards zero
        exact = kind._create("_linspace", ctx, dtype="float64", **options)
        values = apply("_npi_floor", exact).astype(dtype)
    else:
        values = kind._create("_linspace", ctx, dtype=dtype, **options)
    gaps = options["num"] - bool(endpoint)
    return (values, (stop - start) / gaps if gaps > 0 else math.nan) if retstep else values


@creates
def logspace(
    kind: Any,
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: Any = None,
    axis: int = 0,
    ctx: Context | None = None,
) -> Operand:
    """`base` to the power of `num` evenly spaced values between two numbers."""
    options = _spacing(start, stop, num, endpoint, axis)
    return kind._create("_npi_logspace", ctx, base=_number(base), dtype=dtype, **options)


@creates
def eye(
    kind: Any,
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: Any = None,
    order: str = "C",
    ctx: Context | None = None,
) -> Operand:
    """An N by M matrix with ones on diagonal `k`, counted upwards from the main one."""
    check_order(order)
    return kind._create("_npi_eye", ctx, N=N, M=N if M is None else M, k=k, dtype=dtype)


@creates
def identity(kind: Any, n: int, dtype: Any = None, ctx: Context | None = None) -> Operand:
    """A square matrix with ones on its diagonal."""
    return kind._create("_npi_identity", ctx, shape=(n, n), dtype=dtype)


@creates
def indices(kind: Any, dimensions: Any, dtype: Any = None, ctx: Context | None = None) -> Operand:
    """For each axis of a grid, the position of every point along it, in int32 by default."""
    return kind._create("_npi_indices", ctx, dimensions=dimensions, dtype=dtype)


@creates
def blackman(kind: Any, M: int, dtype: Any = None, ctx: Context | None = None) -> Operand:
    """The Blackman window of M points."""
    return kind._create("_npi_blackman", ctx, M=M, dtype=dtype)


@creates
def hamming(kind: Any, M: int, dtype: Any = None, ctx: Context | None = None) -> Operand:
    """The Hamming window of M points."""
    return kind._create("_npi_hamming", ctx, M=M, dtype=dtype)


@creates
def hanning(kind: Any, M: int, dtype: Any = None, ctx: Context | None = None) -> Operand:
    """The Hann window of M points."""
    return kind._create("_npi_hanning", ctx, M=M, dtype=dtype)
