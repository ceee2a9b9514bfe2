"""Arrays of indices: reading them, storing them, and summing rows by them."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.errors import BadIndex, MXNetError
from addback.core.types import Array, DType, Shape
from addback.ops.patch import Patch


def positions(indices: Array, size: int, mode: str) -> Any:
    """`indices`, truncated, as positions in an axis of `size` elements.

    `mode` says what becomes of one that is out of range: "clip", "wrap" or "raise". "signed"
    counts negative ones from the end, and raises for the rest.
    """
    if indices.size == 0:
        return indices.astype(np.intp)
    whole = (
        np.trunc(indices, dtype=np.float64)
        if indices.dtype.kind == "f"
        else indices.astype(np.intp)
    )
    low, high = whole.min(), whole.max()
    if low >= 0 and high < size:
        return whole.astype(np.intp, copy=False)
    if size and mode == "clip" and not np.isnan(low):
        return np.clip(whole, 0, size - 1).astype(np.intp)
    wraps = mode == "wrap" and np.isfinite([low, high]).all()
    if size and (wraps or (mode == "signed" and -size <= low and high < size)):
        return (whole % size).astype(np.intp)
    culprit = low if high < size else high
    raise BadIndex(f"index {culprit:.0f} is out of range for an axis of size {size}")


def as_indices(found: Array, dtype: DType) -> Array:
    """`found` in `dtype`, which must hold each index exactly."""
    stored = found.astype(dtype)
    if (stored != found).any():
        raise MXNetError(f"dtype {dtype} cannot hold the index {found[stored != found].max()}")
    return stored


def sum_rows(rows: Array, index: Array, count: int) -> Patch:
    """`count` rows, of which row i sums those of `rows` whose `index` is i.

    Rows of one index are added pairwise, all pairs at once, which is faster than `np.add.at`.
    """
    order = np.argsort(index, kind="stable")
    index, rows = index[order], rows[order]
    rank = np.arange(len(index)) - np.searchsorted(index, index)  # among rows of its index
    for level in range(int(rank.max(initial=0)).bit_length()):
        distance = 1 << level
        merged = np.flatnonzero(rank % (2 * distance) == distance)
        rows[merged - distance] += rows[merged]
    return Patch((count, *rows.shape[1:]), (index[rank == 0],), rows[rank == 0])


def take_gradient(grad: Array, index: Array, data: Shape, axis: int) -> Patch:
    """The gradient of `np.take(x, index, axis)`, for x of shape `data`."""
    grad = grad.reshape((*data[:axis], index.size, *data[axis + 1 :]))
    summed = sum_rows(np.moveaxis(grad, axis, 0), index.reshape(-1), data[axis])
    return Patch(data, (slice(None),) * axis + summed.key, np.moveaxis(summed.values, 0, axis))
