"""Changes of colour in NumPy, each by an amount, on the (channel, pixel) planes of one image."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.types import Array

_LUMA = 0.299, 0.587, 0.114
# The principal components of ImageNet's colours as columns, each times its deviation.
_COMPONENTS = np.array(
    [[-0.5675, 0.7192, 0.4009], [-0.5808, -0.0045, -0.8140], [-0.5836, -0.6948, 0.4203]]
) * (55.46, 4.794, 1.148)


def _luma(planes: Array) -> Array:
    """What each channel adds to the grey level."""
    return np.array(_LUMA if len(planes) == 3 else (1,), planes.dtype)[:, None]


class Change:
    """The amount is one number, or for lighting three."""

    changes_grey = False  # images of one channel

    def apply(self, planes: Array, amount: Any) -> Any:
        raise NotImplementedError

    def gradient(self, grad: Array, planes: Array, amount: Any) -> Any:
        raise NotImplementedError


class Brightness(Change):
    changes_grey = True

    def apply(self, planes: Array, amount: Any) -> Any:
        return planes * amount

    def gradient(self, grad: Array, planes: Array, amount: Any) -> Any:
        return grad * amount


class Contrast(Change):
    changes_grey = True

    def apply(self, planes: Array, amount: Any) -> Any:
        grey = (planes.mean(1, keepdims=True) * _luma(planes)).sum()
        return planes * amount + (1 - amount) * grey

    def gradient(self, grad: Array, planes: Array, amount: Any) -> Any:
        return grad * amount + (1 - amount) * grad.sum() / grad.shape[1] * _luma(grad)


class Saturation(Change):
    def apply(self, planes: Array, amount: Any) -> Any:
        return planes * amount + (1 - amount) * (planes * _luma(planes)).sum(0)

    def gradient(self, grad: Array, planes: Array, amount: Any) -> Any:
        return grad * amount + (1 - amount) * grad.sum(0) * _luma(grad)


class Lighting(Change):
    def apply(self, planes: Array, amount: Any) -> Any:
        return planes + (_COMPONENTS @ amount).astype(planes.dtype)[:, None]

    def gradient(self, grad: Array, planes: Array, amount: Any) -> Any:
        return grad


class Hue(Change):
    """Turning the hue keeps a pixel's largest and smallest value, and their difference `spread`."""

    def apply(self, planes: Array, amount: Any) -> Any:
        largest, spread, _, distances = self._wheel(planes, amount)
        return largest - spread * (abs(distances) - 1).clip(0, 1)

    def gradient(self, grad: Array, planes: Array, amount: Any) -> Any:
        _, _, lean, distances = self._wheel(planes, amount)
        drops = abs(distances) - 1
        for_lean = -(grad * np.sign(distances) * ((drops > 0) & (drops < 1))).sum(0)
        for_spread = -(grad * drops.clip(0, 1)).sum(0) - for_lean * lean
        top, channels = planes.argmax(0), np.arange(3)[:, None]
        sides = (channels == (top + 1) % 3) * 1 - (channels == (top + 2) % 3)
        for_ends = (channels == top) * (grad.sum(0) + for_spread)
        return for_ends - (channels == planes.argmin(0)) * for_spread + sides * for_lean

    def _wheel(self, planes: Array, amount: float) -> tuple[Array, Array, Array, Array]:
        """In sixths of a turn: `lean` from the largest channel's hue to the pixel's, and
        `distances` from each channel's hue to the new one."""
        red, green, blue = planes
        largest = planes.max(0)
        spread = largest - planes.min(0)
        is_red = red == largest
        is_green = (green == largest) & ~is_red
        is_blue = ~(is_red | is_green)
        lean = is_red * (green - blue) + is_green * (blue - red) + is_blue * (red - green)
        lean /= spread + (spread == 0)
        two = planes.dtype.type(2)
        hue = lean + is_green * two + is_blue * (2 * two) + amount % 1 * 6
        distances = hue - np.arange(0, 6, 2, dtype=planes.dtype)[:, None]
        return largest, spread, lean, distances - 6 * np.rint(distances / 6)
