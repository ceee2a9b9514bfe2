"""Flipping, cropping and resizing (height, width, channel) images, or batches of them."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from addback.core import extras, randomness
from addback.core.errors import MXNetError
from addback.core.types import FLOAT32, FLOAT64, Array, DType, Shape
from addback.ops.definitions.vision.image import check_pixels
from addback.ops.definitions.vision.planes import check_plane_size
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register

_AREA = 3  # OpenCV's code of that interpolation


def _flipped(images: Array, axis: int) -> Array:
    flipped = np.flip(images, axis)
    if axis == -3 or images.shape[-1] > 4:
        return flipped
    result = np.empty(images.shape, images.dtype)
    for channel in range(images.shape[-1]):  # NumPy is slow with a short innermost loop
        result[..., channel] = flipped[..., channel]
    return result


@register("_image_flip_left_right")
class FlipLeftRight(Op):
    """Mirrors a (height, width, channel) image, or each of a batch."""

    axis: ClassVar[int] = -2

    def infer_shape(self, data: Shape) -> Shape:
        check_pixels(data)
        return data

    def reference(self, data: Array) -> Any:
        return _flipped(data, self.axis)

    def gradient(self, F: Namespace[Any], grad: Any) -> Any:
        return F.reverse(grad, axis=self.axis)


@register("_image_flip_top_bottom")
class FlipTopBottom(FlipLeftRight):
    """Turns a (height, width, channel) image upside down, or each of a batch."""

    axis = -3


@register("_image_random_flip_left_right")
class RandomFlipLeftRight(Op):
    """Mirrors a (height, width, channel) image half of the time, or each of a batch on its own."""

    axis: ClassVar[int] = -2
    hidden = ("flips",)
    is_random = True

    def infer_shape(self, data: Shape) -> list[Shape]:
        check_pixels(data)
        return [data, data[:-3] or (1,)]

    def infer_dtype(self, data: DType) -> list[DType]:
        return [data, FLOAT32]

    def reference(self, data: Array) -> Any:
        flips = randomness.generator().integers(2, size=data.shape[:-3] or 1)
        return self.backward(data, flips), flips

    def backward(self, grad: Array, flips: Array) -> Any:
        if grad.ndim == 3:
            return _flipped(grad, self.axis) if flips[0] else grad
        result = grad.copy()
        result[flips == 1] = _flipped(grad[flips == 1], self.axis)
        return result


@register("_image_random_flip_top_bottom")
class RandomFlipTopBottom(RandomFlipLeftRight):
    """Turns an image upside down half of the time, or each of a batch on its own."""

    axis = -3


@register("_image_crop")
class Crop(Op):
    """The part of a (height, width, channel) image, or of a batch, from column `x` and row `y`."""

    x: int
    y: int
    width: int
    height: int

    def validate(self) -> None:
        if min(self.x, self.y) < 0 or min(self.width, self.height) < 1:
            raise MXNetError(f"x and y must be at least 0, and the sizes at least 1, in {self!r}")

    def infer_shape(self, data: Shape) -> Shape:
        check_pixels(data)
        if self.y + self.height > data[-3] or self.x + self.width > data[-2]:
            raise MXNetError(f"data has shape {data}, which is too small for {self!r}")
        return (*data[:-3], self.height, self.width, data[-1])

    def reference(self, data: Array) -> Array:
        return data[..., self.y : self.y + self.height, self.x : self.x + self.width, :]

    def backward(self, grad: Array, shapes: tuple[Shape, ...]) -> Any:
        result = np.zeros(shapes[0], grad.dtype)
        self.reference(result)[...] = grad
        return result


@register("_image_resize")
class Resize(Op):
    """Resizes a (height, width, channel) image, or a batch, with OpenCV.

    `size` is (width, height), or one number: both sides, or with `keep_ratio` the shorter one.
    `interp` is 0 for nearest, 1 for bilinear, 2 for bicubic, 3 for area and 4 for Lanczos.
    """

    size: tuple[int, ...] = ()
    keep_ratio: bool = False
    interp: int = 1

    def validate(self) -> None:
        check_plane_size("size", self.size * 2 if len(self.size) == 1 else self.size)
        if not 0 <= self.interp <= 4:
            raise MXNetError(f"interp is {self.interp}, expected 0 to 4")

    def infer_shape(self, data: Shape) -> Shape:
        check_pixels(data)
        if 0 in (old := data[-3:-1]):
            raise MXNetError(f"data has shape {data}, expected at least one pixel")
        sizes = [self.size[-1], self.size[0]]
        if self.keep_ratio and len(self.size) == 1:
            sizes = [side * self.size[0] // min(old) for side in old]
        return (*data[:-3], *sizes, data[-1])

    def reference(self, data: Array) -> Any:
        shape, is_taken = self.infer_shape(data.shape), data.dtype in (np.uint8, FLOAT32, FLOAT64)
        source = data if is_taken else data.astype(FLOAT64)
        result = np.empty(shape, source.dtype)
        for image in np.ndindex(shape[:-3]):
            for first in range(0, shape[-1], 4):  # some of OpenCV's methods take no more channels
                index = (*image, ..., slice(first, first + 4))
                result[index] = self._resized(source[index], *shape[-3:-1])
        if is_taken or data.dtype.kind != "i":
            return result
        return result.round().clip(np.iinfo(data.dtype).min, np.iinfo(data.dtype).max)

    def backward(self, grad: Array, shapes: tuple[Shape, ...]) -> Any:
        sides = list(zip(shapes[0][-3:-1], grad.shape[-3:-1]))
        # OpenCV has another method for "area" if either axis grows, so one must grow here too.
        copies = 2 if self.interp == _AREA and any(old < new for old, new in sides) else 1
        rows, columns = (
            self._resized(np.eye(old), new, old * copies)[:, ::copies, 0] for old, new in sides
        )
        return np.moveaxis(rows.T @ np.moveaxis(grad, -1, -3) @ columns, -3, -1)

    def _resized(self, image: Array, height: int, width: int) -> Any:
        cv2 = extras.require("cv2", "image")
        resized = cv2.resize(image, (width, height), interpolation=self.interp)
        return resized.reshape(height, width, -1)
