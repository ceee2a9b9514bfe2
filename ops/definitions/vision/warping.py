"""Sampling images on a grid of points."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.shared.sums import accumulator, total
from addback.ops.definitions.vision.planes import check_images, check_plane_size
from addback.ops.operator import Op
from addback.ops.registry import register


class Corner(NamedTuple):
    """One of the four pixels around every point of a grid. Arrays end in an axis of points."""

    pixel: Array  # its number in the plane; outside the data, the number after the last
    weights: Array  # along x and along y
    slopes: Array  # of `weights`, with respect to the grid


def _half_extents(shape: Shape, dtype: Any) -> Any:
    """The pixels in one unit of a grid, along x and along y."""
    return (np.array([[shape[3]], [shape[2]]], dtype) - 1) / 2


def _corners(grid: Array, data: Shape) -> Iterator[Corner]:
    """For the (2, height, width) grid of one image."""
    height, width = data[2:]
    half = _half_extents(data, grid.dtype)
    points = (grid.reshape(2, -1) + 1) * half
    low = np.floor(points)
    fraction = np.where(np.isinf(points), 0, points - low)
    for sides in product((0, 1), repeat=2):
        is_high = np.array(sides, bool)[:, None]
        x, y = (low + is_high).astype(np.float64)
        is_inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        pixel = np.where(is_inside, y * width + x, height * width).astype(np.intp)
        weights = np.where(is_high, fraction, 1 - fraction)
        yield Corner(pixel, weights, np.where(is_high, half, -half))


def _with_outside(image: Array) -> Array:
    """As (channel, pixel), with one more pixel of zeros."""
    channels, height, width = image.shape
    return np.pad(image.reshape(channels, height * width), ((0, 0), (0, 1)))


@register("BilinearSampler")
class BilinearSampler(Op):
    """Reads (batch, channel, height, width) data at the points of a grid, bilinearly.

    y[n, c, i, j] = data[n, c] at x = grid[n, 0, i, j], y = grid[n, 1, i, j]

    The first pixel of an axis is at -1 and the last at 1. The data is zero outside its bounds.
    `cudnn_off` has no effect on a CPU.
    """

    inputs = ("data", "grid")
    floats_only = True

    cudnn_off: bool | None = None

    def infer_shape(self, data: Shape, grid: Shape) -> Shape:
        check_images("data", data)
        if len(grid) != 4 or grid[:2] != (data[0], 2):
            raise MXNetError(f"grid has shape {grid}, expected ({data[0]}, 2, height, width)")
        return data[:2] + grid[2:]

    def reference(self, data: Array, grid: Array) -> Any:
        output = np.zeros((*data.shape[:2], grid.shape[2] * grid.shape[3]), data.dtype)
        for image, points, result in zip(data, grid, output):
            pixels = _with_outside(image)
            for corner in _corners(points, data.shape):
                values, weight = pixels.take(corner.pixel, 1), corner.weights.prod(0)
                values[:, weight == 0] = 0  # 0 * inf would be NaN
                result += np.multiply(values, weight, out=values)
        return output

    def backward(self, grad: Array, data: Array, grid: Array) -> Any:
        data_grad, grid_grad = np.zeros(data.shape, data.dtype), np.zeros(grid.shape, grid.dtype)
        for n, image in enumerate(data):
            pixels = _with_outside(image)
            heads = grad[n].reshape(len(image), grid[n, 0].size)
            sums = np.zeros(pixels.size, accumulator(data.dtype, heads.shape[1]))
            firsts = np.arange(len(image))[:, None] * pixels.shape[1]
            for corner in _corners(grid[n], data.shape):
                shares = np.multiply(heads, corner.weights.prod(0), dtype=sums.dtype)
                np.add.at(sums, (firsts + corner.pixel).ravel(), shares.ravel())
                pull = total(heads * pixels.take(corner.pixel, 1), (0,))[0]
                grid_grad[n] += (pull * corner.slopes * corner.weights[::-1]).reshape(grid[n].shape)
            data_grad[n] = sums.reshape(pixels.shape)[:, :-1].reshape(image.shape)
        return data_grad, grid_grad


@register("GridGenerator")
class GridGenerator(Op):
    """The (batch, 2, height, width) grid of x and y that BilinearSampler takes.

    affine  data is (batch, 6): a 2 x 3 matrix, applied to (x, y, 1) at `target_shape` points
            that are evenly spaced from -1 to 1
    warp    data is (batch, 2, height, width): how far each point moves, in pixels
    """

    floats_only = True

    transform_type: Literal["affine", "warp"]
    target_shape: tuple[int, ...] = (0, 0)

    def validate(self) -> None:
        if self.transform_type == "affine":
            check_plane_size("target_shape", self.target_shape)

    def infer_shape(self, data: Shape) -> Shape:
        if self.transform_type == "affine":
            if data[1:] != (6,):
                raise MXNetError(f"data has shape {data}, expected (batch, 6)")
            return (data[0], 2, *self.target_shape)
        if len(data) != 4 or data[1] != 2 or min(data[2:]) < 2:
            raise MXNetError(
                f"data has shape {data}, expected (batch, 2, height, width) of 2 x 2 or more"
            )
        return data

    def reference(self, data: Array) -> Any:
        if self.transform_type == "affine":
            # Not `@`, whose threads would go on spinning beside those of the next kernel.
            grid = np.einsum("ik,kj->ij", data.reshape(-1, 3), self._points(data.dtype))
            return grid.reshape(self.infer_shape(data.shape))
        moved = data + np.indices(data.shape[2:], data.dtype)[::-1]
        return moved / _half_extents(data.shape, data.dtype)[..., None] - 1

    def backward(self, grad: Array) -> Any:
        if self.transform_type == "affine":
            points = self._points(accumulator(grad.dtype, grad.shape[2] * grad.shape[3]))
            return np.einsum("ik,jk->ij", grad.reshape(-1, points.shape[1]), points)
        return grad / _half_extents(grad.shape, grad.dtype)[..., None]

    def _points(self, dtype: Any) -> Array:
        x, y = np.meshgrid(*(np.linspace(-1, 1, size) for size in self.target_shape[::-1]))
        return np.array([x, y, np.ones_like(x)], dtype).reshape(3, -1)


@register("SpatialTransformer")
class SpatialTransformer(Op):
    """y = BilinearSampler(data, GridGenerator(loc, "affine", target_shape)).

    `cudnn_off` has no effect on a CPU.
    """

    inputs = ("data", "loc")
    floats_only = True

    target_shape: tuple[int, ...] = (0, 0)
    transform_type: Literal["affine"]
    sampler_type: Literal["bilinear"]
    cudnn_off: bool | None = None

    @property
    def generator(self) -> GridGenerator:
        return GridGenerator(transform_type="affine", target_shape=self.target_shape)

    def validate(self) -> None:
        self.generator.validate()

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        check_images("data", data)
        return {"loc": (data[0], 6)}

    def infer_shape(self, data: Shape, loc: Shape) -> Shape:
        return data[:2] + self.target_shape

    def reference(self, data: Array, loc: Array) -> Any:
        return BilinearSampler().reference(data, self.generator.reference(loc))

    def backward(self, grad: Array, data: Array, loc: Array) -> Any:
        data_grad, grid_grad = BilinearSampler().backward(grad, data, self.generator.reference(loc))
        return data_grad, self.generator.backward(grid_grad)
