"""Preparing images for a network: `mx.nd.image` and `mx.sym.image`."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import FLOAT32, Array, DType, Shape
from addback.ops.operator import Op
from addback.ops.registry import register


def _check_rank(data: Shape, axes: str) -> None:
    if len(data) not in (3, 4):
        raise MXNetError(f"data has shape {data}, expected ({axes}) or (batch, {axes})")


def check_pixels(data: Shape) -> None:
    _check_rank(data, "height, width, channel")


@register("_image_to_tensor")
class ToTensor(Op):
    """y[c, i, j] = x[i, j, c] / 255 in float32, for an image or a batch of them."""

    def infer_shape(self, data: Shape) -> Shape:
        check_pixels(data)
        return (*data[:-3], data[-1], *data[-3:-1])

    def infer_dtype(self, data: DType) -> DType:
        return FLOAT32

    def reference(self, data: Array) -> Any:
        dtype = np.promote_types(data.dtype, FLOAT32)
        return np.moveaxis(data, -1, -3).astype(dtype, order="C") / 255

    def backward(self, grad: Array, dtypes: tuple[DType, ...]) -> Any:
        return np.moveaxis(grad, -3, -1).astype(np.promote_types(dtypes[0], FLOAT32)) / 255


@register("_image_normalize")
class Normalize(Op):
    """y[c, i, j] = (x[c, i, j] - mean[c]) / std[c], for an image or a batch of them.

    One number for `mean` or `std` serves every channel.
    """

    floats_only = True

    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (1.0,)

    def infer_shape(self, data: Shape) -> Shape:
        _check_rank(data, "channel, height, width")
        for name, values in ("mean", self.mean), ("std", self.std):
            if len(values) not in (1, data[-3]):
                raise MXNetError(f"{name} is {values}, but data {data} has {data[-3]} channels")
        return data

    def reference(self, data: Array) -> Any:
        return (data - _by_channel(self.mean, data)) / _by_channel(self.std, data)

    def backward(self, grad: Array) -> Any:
        return grad / _by_channel(self.std, grad)


def _by_channel(values: tuple[float, ...], images: Array) -> Array:
    return np.array(values, images.dtype)[:, None, None]
