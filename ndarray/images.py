"""The image functions that MXNet has in `mx.nd`. They load `mx.image` when they are called."""

from __future__ import annotations

from importlib import import_module
from typing import Any

import numpy as np

from addback.core.errors import BadValue
from addback.ndarray.array import NDArray


def _images() -> Any:
    return import_module("addback.image")


def _cvimread(*args: Any, **kwargs: Any) -> Any:
    """`mx.image.imread`."""
    return _images().imread(*args, **kwargs)


def _cvimdecode(*args: Any, **kwargs: Any) -> Any:
    """`mx.image.imdecode`."""
    return _images().imdecode(*args, **kwargs)


def _cvimresize(*args: Any, **kwargs: Any) -> Any:
    """`mx.image.imresize`."""
    return _images().imresize(*args, **kwargs)


def _cvcopyMakeBorder(*args: Any, **kwargs: Any) -> Any:
    """`mx.image.copyMakeBorder`."""
    return _images().copyMakeBorder(*args, **kwargs)


INTERNAL_FUNCTIONS = (_cvimread, _cvimdecode, _cvimresize, _cvcopyMakeBorder)


def imdecode(
    str_img: bytes,
    clip_rect: tuple[int, int, int, int] = (0, 0, 0, 0),
    out: NDArray | None = None,
    index: int = 0,
    channels: int = 3,
    mean: NDArray | None = None,
) -> NDArray:
    """An encoded image as float32 with its channels (RGB or grey) first, less `mean`.

    `clip_rect` is (x0, y0, x1, y1). An `out` of four axes receives the image at `index`.
    """
    if channels not in (1, 3):
        raise BadValue(f"channels is {channels!r}, expected 1 or 3")
    image = _images().imdecode(str_img, channels // 3)
    if any(clip_rect):
        left, top, right, bottom = clip_rect
        image = _images().fixed_crop(image, left, top, right - left, bottom - top)
    planes: NDArray = image.transpose((2, 0, 1)).astype(np.float32)
    if mean is not None:
        planes -= mean
    if out is None:
        return planes
    planes.copyto(out[index] if out.ndim == 4 else out)
    return out
