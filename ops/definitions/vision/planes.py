"""What the operators on (batch, channel, height, width) data share."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape


def check_images(name: str, shape: Shape) -> None:
    if len(shape) != 4 or 0 in shape[2:]:
        raise MXNetError(
            f"{name} has shape {shape}, expected (batch, channel, height, width) "
            "with at least one pixel"
        )


def check_plane_size(name: str, size: tuple[int, ...]) -> None:
    if len(size) != 2 or min(size) < 1:
        raise MXNetError(f"{name} is {size}, expected a positive height and width")


def neighbours(points: Array, size: int) -> tuple[Array, Array, Array]:
    """The pixels on both sides of each point of an axis, and the weight of the higher one."""
    inside = np.clip(points, 0, size - 1)
    low = np.floor(inside)
    return low.astype(np.intp), np.ceil(inside).astype(np.intp), inside - low


def averaging_matrix(starts: Array, ends: Array, size: int, dtype: Any) -> Any:
    """Row i averages the pixels from starts[i] up to ends[i], or is zero if there are none."""
    pixels = np.arange(size)
    is_inside = (starts[:, None] <= pixels) & (pixels < ends[:, None])
    return (is_inside / np.maximum(ends - starts, 1)[:, None]).astype(dtype)


def weighted_sums(rows: Array, planes: Array, columns: Array) -> Any:
    """rows @ planes @ columns for weights >= 0, where a weight of 0 hides NaN and infinities."""
    sums = rows @ planes @ columns
    if np.isfinite(sums).all():
        return sums
    sums = rows @ np.where(np.isfinite(planes), planes, 0) @ columns
    specials = (np.inf, np.isposinf), (-np.inf, np.isneginf), (np.nan, np.isnan)
    for value, is_value in specials:
        sums[rows @ is_value(planes) @ columns > 0] += value
    return sums
