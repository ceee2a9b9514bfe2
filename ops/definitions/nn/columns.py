"""Between images and the columns that hold the windows of a convolution."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.nn.window import Window
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register


class _Columns(Op):
    """Subclasses declare the window's attributes where MXNet's positional order has them."""

    def window_attributes(self) -> dict[str, Shape]:
        return {name: getattr(self, name) for name in ("kernel", "stride", "dilate", "pad")}

    @property
    def window(self) -> Window:
        return Window.from_attributes(**self.window_attributes())

    def validate(self) -> None:
        Window.from_attributes(**self.window_attributes())

    def columns_shape(self, image: Shape) -> Shape:
        count = math.prod(self.window.output_sizes(image))
        return image[0], image[1] * math.prod(self.window.kernel), count

    def unfolded_shape(self, image: Shape) -> Shape:
        return (*image[:2], *self.window.kernel, *self.window.output_sizes(image))

    def pairs(self, image: Array, unfolded: Array) -> Iterator[tuple[Array, Array]]:
        """For each element of the kernel, the views of both arrays that correspond."""
        for tap in self.window.taps(image.shape, (0, 0, *self.window.output_sizes(image.shape))):
            yield (
                image[tap.source],
                unfolded[(slice(None), slice(None), *tap.position[1:])][tap.target],
            )


@register("im2col")
class ImageToColumns(_Columns):
    """The windows of (batch, channel, ...) data, as (batch, channel * kernel size, windows)."""

    kernel: tuple[int, ...]
    stride: tuple[int, ...] = ()
    dilate: tuple[int, ...] = ()
    pad: tuple[int, ...] = ()

    def infer_shape(self, data: Shape) -> Shape:
        return self.columns_shape(data)

    def reference(self, data: Array) -> Any:
        unfolded = np.zeros(self.unfolded_shape(data.shape), data.dtype)
        for pixels, cells in self.pairs(data, unfolded):
            cells[...] = pixels
        return unfolded

    def gradient(self, F: Namespace[Any], grad: Any, shapes: tuple[Shape, ...]) -> Any:
        return F.col2im(grad, output_size=shapes[0][2:], **self.window_attributes())


@register("col2im")
class ColumnsToImage(_Columns):
    """Adds each column to the window that `im2col` takes it from, in images of `output_size`."""

    output_size: tuple[int, ...]
    kernel: tuple[int, ...]
    stride: tuple[int, ...] = ()
    dilate: tuple[int, ...] = ()
    pad: tuple[int, ...] = ()

    def infer_shape(self, data: Shape) -> Shape:
        if len(data) != 3:
            raise MXNetError(f"data has shape {data}, expected (batch, rows, windows)")
        image = (data[0], data[1] // math.prod(self.kernel), *self.output_size)
        if data != self.columns_shape(image):
            raise MXNetError(
                f"data has shape {data}, expected {self.columns_shape(image)} in {self!r}"
            )
        return image

    def reference(self, data: Array) -> Any:
        image = np.zeros(self.infer_shape(data.shape), data.dtype)
        for pixels, cells in self.pairs(image, data.reshape(self.unfolded_shape(image.shape))):
            pixels += cells
        return image

    def gradient(self, F: Namespace[Any], grad: Any) -> Any:
        return F.im2col(grad, **self.window_attributes())
