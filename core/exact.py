"""Choosing and checking dtypes, so that no id is rounded.

Ids are integers, and the numbers of an array, or of a table's column, that are all whole. Other
numbers are measurements, which may be rounded.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.errors import BadValue
from addback.core.types import FLOAT32, FLOAT64, Array, DType

FLOAT64_LIMIT = 2**53  # from here on, float64 lacks some integers
_INT64 = np.dtype(np.int64)
_WIDEST_ID = np.float32(2**64)
_BLOCK = 1 << 20  # elements that are examined at a time, to bound the temporaries


def unrounded(source: Any) -> Array:
    """`np.asarray`, but of Python's numbers where that would round a list's integers."""
    values = np.asarray(source)
    may_be_rounded = isinstance(source, list | tuple) and values.dtype == FLOAT64
    if may_be_rounded and (abs(values) >= FLOAT64_LIMIT).any():
        return np.array(source, object)
    return values


def exact_dtype(values: Array, wanted: DType | None = None) -> DType:
    """`wanted`, or else float32 or failing that a wider dtype, if it keeps every id."""
    if wanted is not None:
        if (lost := lost_id(values, wanted)) is not None:
            raise BadValue(f"{wanted} cannot hold {lost}; leave out dtype, or give a wider one")
        return wanted
    # Floats first, so that `data / 255` keeps its meaning.
    for dtype in (FLOAT32, FLOAT64, _INT64):
        if lost_id(values, dtype) is None:
            return dtype
    raise BadValue(
        f"float64 cannot hold {lost_id(values, FLOAT64)}, and int64 cannot hold "
        f"{lost_id(values, _INT64)}; keep ids apart from fractions, and number them below 2**63"
    )


def lost_id(values: Array, dtype: DType) -> Any:
    """An id that `dtype` would change, or None. To an integer dtype, every number is an id."""
    values = np.atleast_1d(values)
    if values.dtype == dtype or not values.size:
        return None
    if values.dtype.kind == "O":
        return _lost_object(values, dtype)
    if dtype.kind == "f" and values.dtype.kind in "iub":
        largest = max(-int(values.min()), int(values.max()))
        if largest <= 2 << np.finfo(dtype).nmant:
            return None
    step = max(_BLOCK * len(values) // values.size, 1)
    blocks = [values[start : start + step] for start in range(0, len(values), step)]
    are_ids: Any = np.True_
    if dtype.kind == values.dtype.kind == "f":
        for block in blocks:
            # NaN marks a missing id. Beyond 64 bits, a float is whole only for lack of digits.
            with np.errstate(over="ignore"):
                is_whole = ((block == np.trunc(block)) & (abs(block) <= _WIDEST_ID)) | ~np.isfinite(
                    block
                )
            are_ids = are_ids & is_whole.all(axis=0 if values.ndim == 2 else None)
            if not are_ids.any():
                return None
    for block in blocks:
        if (lost := block[_changed(block, dtype) & are_ids]).size:
            return _shown(lost[0].item())
    return None


def _changed(values: Array, dtype: DType) -> Any:
    with np.errstate(all="ignore"):
        cast = values.astype(dtype)
        # Compared directly, 64-bit integers would both be rounded to float64.
        changed = (cast.astype(values.dtype) != values) | (cast != values)
    if dtype.kind == "f" and values.dtype.kind in "iu":
        return changed | (cast >= np.float64(np.iinfo(values.dtype).max + 1))
    return changed & ~np.isnan(cast)


def _lost_object(values: Array, dtype: DType) -> Any:
    for value in values.flat:
        if isinstance(value, int | np.integer) and (number := int(value)):
            if dtype.kind == "f":
                fits = abs(number) <= float(np.finfo(dtype).max)
                fits = fits and int(dtype.type(number)) == number
            else:
                fits = np.iinfo(dtype).min <= number <= np.iinfo(dtype).max
            if not fits:
                return number
    others = [0 if isinstance(value, int | np.integer) else value for value in values.flat]
    return lost_id(np.array(others, FLOAT64).reshape(values.shape), dtype)


def _shown(number: float) -> float:
    return int(number) if float(number).is_integer() else number
