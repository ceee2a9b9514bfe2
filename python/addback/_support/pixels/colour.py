"""Changes of colour, on RGB images. A factor of 1 changes nothing."""

from __future__ import annotations

import numpy as np

from addback.core.types import Array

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
