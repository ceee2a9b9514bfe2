"""The labels of detection: a row for each object, of a class, a box and perhaps more.

A box or a window is left, top, right and bottom, as shares of the image's width and height.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.errors import BadValue
from addback.core.types import Array

BOX = np.s_[:, 1:5]


def split_label(label: Array) -> tuple[Array, Array]:
    """The header and objects of a flat label, which starts with the widths of both."""
    if label.size >= 2 and np.isfinite(label[:2]).all():
        header, width = int(label[0]), int(label[1])
        if 2 <= header <= label.size and width >= 5 and (label.size - header) % width == 0:
            return label[:header], label[header:].reshape(-1, width)
    raise BadValue(
        f"its label has {label.size} numbers and starts with {label[:2].tolist()}, expected the "
        "widths of the header (2 or more) and of an object (5 or more), then whole objects"
    )


def areas(boxes: Array) -> Array:
    sizes: Array = (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(-1)
    return sizes


def areas_inside(objects: Array, window: Array) -> Array:
    return areas(objects[BOX].clip(np.tile(window[:2], 2), np.tile(window[2:], 2)))


def coverages(objects: Array, window: Array) -> Array:
    """The share of each object that lies in the window."""
    shares: Array = areas_inside(objects, window) / areas(objects[BOX]).clip(1e-12)
    return shares


def seen_through(objects: Array, window: Array) -> Array:
    """The objects after a crop to the window, or after padding if it is larger than the image."""
    moved, size = objects.copy(), window[2:] - window[:2]
    moved[BOX] = ((objects[BOX] - np.tile(window[:2], 2)) / np.tile(size, 2)).clip(0, 1)
    return moved


def mirrored(objects: Array) -> Array:
    moved = objects.copy()
    moved[:, [1, 3]] = 1 - objects[:, [3, 1]]
    return moved


def window_of(image: Any, left: int, top: int, width: int, height: int) -> Array:
    """A rectangle of pixels as a window."""
    window: Array = np.array([left, top, left + width, top + height]) / (image.shape[1::-1] * 2)
    return window
