"""Resizing with OpenCV's sampling. Pillow's filters widen as they shrink, and so differ."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from addback._support.pixels.codec import saturate
from addback.core.errors import BadValue
from addback.core.types import Array

NEAREST, LINEAR, CUBIC, AREA, LANCZOS = range(5)
BY_SIZE, AT_RANDOM = 9, 10
METHODS = (NEAREST, LINEAR, CUBIC, AREA, LANCZOS, BY_SIZE, AT_RANDOM)


def resize(
    pixels: Array, width: int, height: int, method: int, below: Callable[[int], int]
) -> Array:
    """The image at a new size. `below(n)` draws an integer, if the method is to be random."""
    if method not in METHODS:
        raise BadValue(f"the interpolation is {method!r}, expected one of {METHODS}")
    if not all(isinstance(size, int | np.integer) and size > 0 for size in (width, height)):
        raise BadValue(f"the new size is {width!r} by {height!r}, expected positive integers")
    rows, columns, channels = pixels.shape
    if method == AT_RANDOM:
        method = below(LANCZOS + 1)
    elif method == BY_SIZE:
        grows, shrinks = height > rows and width > columns, height < rows and width < columns
        method = CUBIC if grows else AREA if shrinks else LINEAR
    if (rows, columns) == (height, width):
        return pixels
    if method == NEAREST:
        return pixels[_starts(rows, height)][:, _starts(columns, width)]
    averages = method == AREA and height <= rows and width <= columns
    # Whole rows are cheap to gather, so the columns are turned into rows for their pass.
    tall = _blend(pixels, *_taps(rows, height, method, averages))
    wide = _blend(_turned(tall), *_taps(columns, width, method, averages))
    return _turned(saturate(wide, pixels.dtype)).reshape(height, width, channels)


def short_side_size(pixels: Array, size: int) -> tuple[int, int]:
    """The width and height at which the shorter side is `size`."""
    rows, columns = pixels.shape[:2]
    return (size, size * rows // columns) if rows > columns else (size * columns // rows, size)


def _turned(pixels: Array) -> Array:
    """Rows for columns. Moving each pixel as one item is several times faster."""
    whole = np.ascontiguousarray(pixels).view(f"V{pixels.shape[2] * pixels.itemsize}")
    return whole.transpose(1, 0, 2).copy().view(pixels.dtype)


def _blend(pixels: Array, sources: Array, weights: Array) -> Array:
    total: Array = pixels[sources[0]] * weights[0]
    for source, weight in zip(sources[1:], weights[1:]):
        total += pixels[source] * weight
    return total


def _starts(old: int, new: int) -> Array:
    # The reciprocal of a ratio, because OpenCV's rounding decides ties.
    return np.minimum((np.arange(new) * (1 / (new / old))).astype(np.intp), old - 1)


@lru_cache(maxsize=256)
def _taps(old: int, new: int, method: int, averages: bool) -> tuple[Array, Array]:
    """For each tap, the row that each new row takes and its weight."""
    target, scale = np.arange(new), old / new
    if averages:
        sources = _starts(old, new) + np.arange(int(scale) + 2)[:, None]
        overlap = np.minimum(sources + 1, (target + 1) * scale) - np.maximum(
            sources, target * scale
        )
        weights = overlap.clip(0)
    else:
        centre = (target + 0.5) * scale - 0.5
        if method == AREA:
            start = _starts(old, new)
            centre = start + (target + 1 - (start + 1) * (new / old)).clip(0) % 1
        reach = {CUBIC: 2, LANCZOS: 4}.get(method, 1)
        sources = np.floor(centre).astype(np.intp) + np.arange(1 - reach, 1 + reach)[:, None]
        weights = _filter(method, np.abs(sources - centre))
    weights = (weights / weights.sum(0)).astype(np.float32)
    return sources.clip(0, old - 1), weights[..., None, None]


def _filter(method: int, x: Array) -> Array:
    if method == CUBIC:  # Keys' kernel with a = -0.75
        return np.where(x <= 1, (1.25 * x - 2.25) * x * x + 1, -0.75 * (x - 1) * (x - 2) ** 2)
    return np.sinc(x) * np.sinc(x / 4) if method == LANCZOS else 1 - x
