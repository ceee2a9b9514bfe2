"""Rotation of images that have their channels first. It is made of operators, so has gradients."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np

import addback.ndarray as nd
from addback.core.errors import BadType, BadValue
from addback.ndarray.array import NDArray


def imrotate(
    src: NDArray, rotation_degrees: Any, zoom_in: bool = False, zoom_out: bool = False
) -> NDArray:
    """A float32 image (CHW) or batch (NCHW), turned anticlockwise about its centre.

    A batch may have an angle for each image. `zoom_in` leaves no empty corners, and `zoom_out`
    keeps the whole image in view.
    """
    if zoom_in and zoom_out:
        raise BadValue("zoom_in and zoom_out cannot be combined")
    if src.dtype != np.float32:
        raise BadType(f"the image is {np.dtype(src.dtype)}, expected float32")
    if src.ndim not in (3, 4):
        raise BadValue(f"the image has shape {src.shape}, expected CHW or NCHW")
    batch = src if src.ndim == 4 else nd.expand_dims(src, axis=0)
    images, _, height, width = batch.shape
    if isinstance(rotation_degrees, Real):
        rotation_degrees = nd.full(images, float(rotation_degrees))
    elif src.ndim == 3:
        raise BadType("the angle of a single image must be a number")
    elif not isinstance(rotation_degrees, NDArray):
        rotation_degrees = nd.array(rotation_degrees)
    if rotation_degrees.size != images:
        raise BadValue(f"there are {rotation_degrees.size} angles for {images} images")
    angles = rotation_degrees.as_nd_ndarray().astype(np.float32).reshape((-1, 1, 1)).radians()
    cos, sin = angles.cos(), angles.sin()
    if zoom_in or zoom_out:
        # How much larger than the image the box around the turned image is.
        growth = cos.abs() + sin.abs() * max(height / width, width / height)
        cos, sin = (cos * growth, sin * growth) if zoom_out else (cos / growth, sin / growth)
    half_width, half_height = (width - 1) / 2, (height - 1) / 2
    x = nd.arange(width).reshape((1, 1, -1)) - half_width
    y = nd.arange(height).reshape((1, -1, 1)) - half_height
    grid = nd.stack(
        (x * cos - y * sin) / (half_width or 1), (x * sin + y * cos) / (half_height or 1), axis=1
    )
    turned = nd.BilinearSampler(batch, grid)
    result: NDArray = turned.reshape(src.shape)
    return result


def random_rotate(
    src: NDArray, angle_limits: Any, zoom_in: bool = False, zoom_out: bool = False
) -> NDArray:
    """`imrotate` by an angle between two limits, which `np.random` draws for each image."""
    low, high = angle_limits
    angles = np.random.uniform(low, high, len(src) if src.ndim == 4 else None)
    return imrotate(src, angles, zoom_in, zoom_out)
