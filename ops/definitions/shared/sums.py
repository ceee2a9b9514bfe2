"""Sums whose error does not grow with the number of their terms."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from addback.core.types import FLOAT64, Array, DType

# A running float32 sum of n like terms is off by up to about n * 2**-26 of its value.
SHORT_SUM = 256


def accumulator(dtype: DType, terms: int) -> DType:
    """The dtype in which to add up so many terms one after another."""
    return FLOAT64 if dtype.kind == "f" and terms > SHORT_SUM else dtype


def total(values: Array, axes: tuple[int, ...]) -> Any:
    """The sum along `axes`, which are kept, in the dtype of `values`."""
    terms = math.prod(values.shape[axis] for axis in axes)
    trailing = set(range(values.ndim - len(axes), values.ndim))
    if values.flags.c_contiguous and {axis % values.ndim for axis in axes} == trailing:
        terms = -(-terms // np.getbufsize())  # NumPy adds pairwise, a buffer or more at a time
    sums = values.sum(axes, accumulator(values.dtype, terms), keepdims=True)
    return sums.astype(values.dtype, copy=False)


def matrix_product(a: Array, b: Array) -> Any:
    """`a @ b`, with a long inner axis taken in pieces that are added up in float64."""
    inner, piece = a.shape[-1], 16 * SHORT_SUM
    if inner <= piece or accumulator(a.dtype, inner) == a.dtype:
        return a @ b
    sums = (a[..., :piece] @ b[..., :piece, :]).astype(FLOAT64)
    for start in range(piece, inner, piece):
        sums += a[..., start : start + piece] @ b[..., start : start + piece, :]
    return sums.astype(a.dtype)
