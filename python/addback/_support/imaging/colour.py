"""Changes of colour, on RGB images. A factor of 1 changes nothing."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback._support.imaging.opencv import opencv
from addback.core.types import Array

IMAGENET_MEAN = np.array([123.68, 116.28, 103.53])
IMAGENET_STD = np.array([58.395, 57.12, 57.375])
# The principal components of ImageNet's colours.
EIGENVALUES = np.array([55.46, 4.794, 1.148])
EIGENVECTORS = np.array(
    [[-0.5675, 0.7192, 0.4009], [-0.5808, -0.0045, -0.8140], [-0.5836, -0.6948, 0.4203]]
)

_TO_YIQ = np.array([[0.299, 0.587, 0.114], [0.596, -0.274, -0.321], [0.211, -0.523, 0.311]])
_FROM_YIQ = np.array([[1.0, 0.956, 0.621], [1.0, -0.272, -0.647], [1.0, -1.107, 1.705]])
_LUMA = _TO_YIQ[0].astype(np.float32)


def brightness(pixels: Array, factor: float) -> Array:
    return pixels * np.float32(factor)


def contrast(pixels: Array, factor: float) -> Array:
    grey: Array = (pixels @ _LUMA).mean()
    return brightness(pixels, factor) + brightness(grey, 1 - factor)


def saturation(pixels: Array, factor: float) -> Array:
    return brightness(pixels, factor) + brightness(pixels @ _LUMA, 1 - factor)[..., None]


def hue(pixels: Array, half_turns: float) -> Array:
    cos, sin = np.cos(half_turns * np.pi), np.sin(half_turns * np.pi)
    turn = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
    turned: Array = pixels @ (_FROM_YIQ @ turn @ _TO_YIQ).T.astype(np.float32)
    return turned


def lighting(
    pixels: Array, amounts: Array, values: Array = EIGENVALUES, vectors: Array = EIGENVECTORS
) -> Array:
    """The image shifted along each principal component by its amount."""
    shifted: Array = pixels + ((vectors * amounts) @ values).astype(np.float32)
    return shifted


def shift_hls(pixels: Array, hue: int, lightness: int, saturation: int) -> Array:
    """A uint8 image with each amount added. A full turn of the hue is 180."""
    cv2, levels = opencv(), np.arange(256)
    table = np.dstack([(levels + hue) % 180, levels + lightness, levels + saturation])
    shifted = cv2.LUT(cv2.cvtColor(pixels, cv2.COLOR_RGB2HLS), saturate(table, np.uint8))
    return np.asarray(cv2.cvtColor(shifted, cv2.COLOR_HLS2RGB))


def saturate(values: Array, dtype: Any) -> Array:
    """`values` in `dtype`: rounded and clipped, if that is an integer type."""
    if np.dtype(dtype).kind in "iu" and values.dtype != dtype:
        values = np.rint(values)
        values = values.clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
    return values.astype(dtype, copy=False)
