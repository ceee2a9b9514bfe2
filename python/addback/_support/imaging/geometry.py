"""Changes of an image's size and outline."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from addback._support.imaging.colour import saturate
from addback._support.imaging.opencv import explaining, opencv
from addback.core.errors import BadValue
from addback.core.types import Array

NEAREST, LINEAR, CUBIC, AREA, LANCZOS = range(5)
BY_SIZE, AT_RANDOM = 9, 10
METHODS = (NEAREST, LINEAR, CUBIC, AREA, LANCZOS, BY_SIZE, AT_RANDOM)

Below = Callable[[int], Any]  # draws an integer below its argument

_OPENCV_DTYPES = tuple(map(np.dtype, ("uint8", "float32", "float64")))
_OPENCV_CHANNELS = 4


@explaining("resize")
def resize(pixels: Array, width: int, height: int, method: int, below: Below) -> Array:
    """The image at a new size, in new memory."""
    if not all(isinstance(size, int | np.integer) and size > 0 for size in (width, height)):
        raise BadValue(f"the new size is {width!r} by {height!r}, expected positive integers")
    method = interpolation(method, pixels.shape, (height, width), below)
    size = (int(width), int(height))
    if method == NEAREST and pixels.dtype not in _OPENCV_DTYPES:
        return _moved(pixels, lambda part: opencv().resize(part, size, interpolation=method))
    source = pixels if pixels.dtype in _OPENCV_DTYPES else pixels.astype(np.float64)
    parts = [
        np.atleast_3d(
            opencv().resize(source[..., at : at + _OPENCV_CHANNELS], size, interpolation=method)
        )
        for at in range(0, pixels.shape[2], _OPENCV_CHANNELS)
    ]
    return saturate(parts[0] if len(parts) == 1 else np.dstack(parts), pixels.dtype)


@explaining("warp")
def warp(pixels: Array, matrix: Array, size: Array, fill: int, method: int, below: Below) -> Array:
    """The image under a linear map of x and y, centred on a canvas of that width and height."""
    width, height = size.astype(int).tolist()
    shift = (size - matrix @ pixels.shape[1::-1]) / 2
    warped = opencv().warpAffine(
        pixels,
        np.column_stack([matrix, shift]),
        (width, height),
        flags=interpolation(method, pixels.shape, (height, width), below),
        borderValue=(fill,) * _OPENCV_CHANNELS,
    )
    return np.atleast_3d(warped)


@explaining("pad")
def add_border(pixels: Array, border: Sequence[int], fill: Any = 0, kind: int = 0) -> Array:
    """The image in a border at the top, bottom, left and right, of one of OpenCV's kinds."""
    cv2, channels = opencv(), pixels.shape[2]
    colour = saturate(np.broadcast_to(np.asarray(fill, np.float64), channels), pixels.dtype)
    if pixels.dtype in _OPENCV_DTYPES and channels <= _OPENCV_CHANNELS:
        return np.atleast_3d(cv2.copyMakeBorder(pixels, *border, kind, value=colour.tolist()))
    return _moved(pixels, lambda part: cv2.copyMakeBorder(part, *border, kind, value=-1), colour)


def mirror(pixels: Array) -> Array:
    return np.atleast_3d(opencv().flip(pixels, 1))


def short_side_size(pixels: Array, size: int) -> tuple[int, int]:
    """The width and height at which the shorter side is `size`."""
    rows, columns = pixels.shape[:2]
    return (size, size * rows // columns) if rows > columns else (size * columns // rows, size)


def _moved(pixels: Array, move: Callable[[Array], Array], fill: Any = 0) -> Array:
    """For images that OpenCV does not take: it moves the pixels' numbers, with -1 for `fill`."""
    rows, columns, channels = pixels.shape
    numbers = move(np.arange(rows * columns, dtype=np.int32).reshape(rows, columns))
    moved: Array = pixels.reshape(-1, channels)[numbers]
    moved[numbers < 0] = fill
    return moved


def interpolation(method: int, old: Sequence[int], new: Sequence[int], below: Below) -> int:
    """The method of OpenCV's that one of MXNet's stands for, between two heights and widths."""
    if method not in METHODS:
        raise BadValue(f"the interpolation is {method!r}, expected one of {METHODS}")
    if method == AT_RANDOM:
        return int(below(LANCZOS + 1))
    if method != BY_SIZE:
        return int(method)
    if all(after > before for before, after in zip(old, new)):
        return CUBIC
    return AREA if all(after < before for before, after in zip(old, new)) else LINEAR
