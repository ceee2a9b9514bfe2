"""Changing the height and width of images."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.shared.sums import accumulator, total
from addback.ops.definitions.vision.planes import (
    averaging_matrix,
    check_images,
    check_plane_size,
    neighbours,
    weighted_sums,
)
from addback.ops.operator import Op
from addback.ops.registry import register


@register("UpSampling")
class UpSampling(Op):
    """Enlarges (batch, channel, height, width) data `scale` times.

    nearest   y[i, j] = x[i // scale, j // scale]. Further inputs are enlarged to the same size,
              and then concatenated along the channels or summed, as `multi_input_mode` says.
    bilinear  A Deconvolution of each channel with its own filter, which is bilinear if the second
              input is. That has shape (channels, 1, k, k), where k = 2*scale - scale % 2.

    `num_filter` is the number of channels, for bilinear. `workspace` has no effect on a CPU.
    """

    variadic = "num_args"

    scale: int
    num_filter: int = 0
    sample_type: Literal["nearest", "bilinear"]
    multi_input_mode: Literal["concat", "sum"] = "concat"
    num_args: int
    workspace: int = 512

    @property
    def floats_only(self) -> bool:  # type: ignore[override]
        return self.sample_type == "bilinear"

    def validate(self) -> None:
        if self.scale < 1:
            raise MXNetError(f"scale is {self.scale}, expected at least 1")
        if self.sample_type == "nearest" and self.num_args < 1:
            raise MXNetError(f"num_args is {self.num_args}, expected at least 1")

    def input_names(self) -> tuple[str, ...]:
        return ("data", "weight") if self.sample_type == "bilinear" else super().input_names()

    def adjoint(self, channels: int) -> Convolution:
        """The Convolution whose data gradient is bilinear upsampling."""
        groups = max(channels, 1)
        return Convolution(
            kernel=(2 * self.scale - self.scale % 2,) * 2,
            stride=(self.scale,) * 2,
            pad=(self.scale // 2,) * 2,
            num_filter=groups,
            num_group=groups,
            no_bias=True,
        )

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        if self.sample_type == "nearest":
            return {}
        check_images("data", data)
        if self.num_filter not in (0, data[1]) or not data[1]:
            raise MXNetError(f"num_filter is {self.num_filter}, but data has {data[1]} channels")
        return {"weight": (data[1], 1, *self.adjoint(data[1]).kernel)}

    def infer_shape(self, *shapes: Shape) -> Shape:
        check_images("data", shapes[0])
        batch, channels = shapes[0][:2]
        size = shapes[0][2] * self.scale, shapes[0][3] * self.scale
        if self.sample_type == "bilinear":
            return (batch, channels, *size)
        is_sum = self.multi_input_mode == "sum"
        for name, shape in zip(self.input_names(), shapes):
            check_images(name, shape)
            factor = size[0] // shape[2]
            if shape[0] != batch or (shape[2] * factor, shape[3] * factor) != size:
                raise MXNetError(
                    f"{name} has shape {shape}, expected a batch of {batch} "
                    f"that one whole factor enlarges to {size}"
                )
            if is_sum and shape[1] != channels:
                raise MXNetError(f"{name} has {shape[1]} channels, but the sum has {channels}")
        return (batch, channels if is_sum else sum(shape[1] for shape in shapes), *size)

    def reference(self, *inputs: Array) -> Any:
        shape = self.infer_shape(*(x.shape for x in inputs))
        if self.sample_type == "bilinear":
            return self.adjoint(shape[1]).backward_data(inputs[0], inputs[1], (shape,))
        factors = [shape[2] // x.shape[2] for x in inputs]
        first, *others = (x.repeat(n, 3).repeat(n, 2) for x, n in zip(inputs, factors))
        if self.multi_input_mode == "sum" or not others:
            return sum(others, first)
        return np.concatenate([first, *others], 1)

    def backward(
        self, grad: Array, data: Array, weight: Array, shapes: tuple[Shape, ...]
    ) -> list[Array]:
        if self.sample_type == "bilinear":
            adjoint = self.adjoint(grad.shape[1])
            return [
                adjoint.reference(grad, weight),
                adjoint.backward_weights(data, grad, shapes)[0],
            ]
        parts = [grad] * len(shapes)
        if self.multi_input_mode == "concat":
            parts = np.split(grad, np.cumsum([shape[1] for shape in shapes[:-1]], dtype=int), 1)
        return [_block_sums(part, grad.shape[2] // shape[2]) for part, shape in zip(parts, shapes)]


def _block_sums(images: Array, side: int) -> Any:
    # Sums of slices: NumPy reduces a short last axis slowly.
    images = images.astype(accumulator(images.dtype, side), copy=False)
    rows: Any = sum(images[:, :, i::side] for i in range(side))
    return sum(rows[..., i::side] for i in range(side))


@register("_contrib_BilinearResize2D")
class BilinearResize(Op):
    """Resizes (batch, channel, height, width) data by linear interpolation along both axes.

    `mode` sets the output's height from the input's, n, and its width likewise:

    size          floor(n * scale_height), or `height` if there is no scale
    odd_scale     floor(n * scale_height) for an even n, else floor((n - 1) * scale_height) + 1
    like          that of the input `like`
    to_even_down  n, or the number below if n is odd; the other three likewise

    Of m outputs, number i reads position i * (n - 1) / (m - 1) with `align_corners`, and else
    (i + 0.5) * n / m - 0.5, kept within the data. If m is 1, it reads position 0.
    """

    inputs = ("data", "like")
    floats_only = True
    shape_only = ("like",)
    own_dtype = ("like",)

    height: int = 1
    width: int = 1
    scale_height: float | None = None
    scale_width: float | None = None
    mode: Literal[
        "size", "odd_scale", "like", "to_even_down", "to_even_up", "to_odd_down", "to_odd_up"
    ] = "size"
    align_corners: bool = True

    def validate(self) -> None:
        for name, scale in ("scale_height", self.scale_height), ("scale_width", self.scale_width):
            if scale is None and self.mode == "odd_scale":
                raise MXNetError(f"mode 'odd_scale' needs {name}")
            if scale is not None and not 0 < scale < 2**31:
                raise MXNetError(f"{name} is {scale}, expected a positive number below 2**31")

    def input_names(self) -> tuple[str, ...]:
        return self.inputs if self.mode == "like" else self.inputs[:1]

    def infer_shape(self, data: Shape, like: Shape | None = None) -> Shape:
        check_images("data", data)
        if like is not None:
            check_images("like", like)
            return data[:2] + like[2:]
        size = (
            self._resized(data[2], self.height, self.scale_height),
            self._resized(data[3], self.width, self.scale_width),
        )
        check_plane_size(f"the output size for data of shape {data}", size)
        return data[:2] + size

    def sample_points(self, in_size: int, out_size: int) -> tuple[Array, Array, Array]:
        """For each output along one axis: the two inputs that it mixes, and the second's weight.

        Where the weight (a float64) is 0, both are the same input.
        """
        index = np.arange(out_size)
        if self.align_corners or out_size == 1:
            return neighbours(index * (in_size - 1) / max(out_size - 1, 1), in_size)
        return neighbours((index + 0.5) * in_size / out_size - 0.5, in_size)

    def reference(self, data: Array, like: Array | None = None) -> Any:
        shape = self.infer_shape(data.shape, None if like is None else like.shape)
        for axis in (3, 2):
            low, high, weight = self.sample_points(data.shape[axis], shape[axis])
            lower, upper = data.take(low, axis), data.take(high, axis)
            lower *= _along(1 - weight, axis, data)
            upper *= _along(weight, axis, data)
            upper.swapaxes(0, axis)[weight == 0] = 0  # 0 * inf would be NaN
            data = np.add(lower, upper, out=lower)
        return data

    def backward(self, grad: Array, shapes: tuple[Shape, ...]) -> Any:
        for axis in (2, 3):
            size = shapes[0][axis]
            low, high, weight = self.sample_points(size, grad.shape[axis])
            result = np.zeros((*grad.shape[:axis], size, *grad.shape[axis + 1 :]), grad.dtype)
            for sources, shares in (low, 1 - weight), (high, weight):
                used = np.flatnonzero(shares)
                parts = grad.take(used, axis) * _along(shares[used], axis, grad)
                targets, starts = np.unique(sources[used], return_index=True)
                dtype = accumulator(grad.dtype, grad.shape[axis] // size)
                sums = np.add.reduceat(parts, starts, axis, dtype)
                result.swapaxes(0, axis)[targets] += sums.swapaxes(0, axis)
            grad = result
        return grad

    def _resized(self, size: int, fixed: int, scale: float | None) -> int:
        if self.mode.startswith("to_"):
            is_off = size % 2 != self.mode.startswith("to_odd")
            return size + is_off * (1 if self.mode.endswith("up") else -1)
        if scale is None:
            return fixed
        odd = size % 2 if self.mode == "odd_scale" else 0
        # In float32, as MXNet does: the precision decides on which side of a whole number it falls.
        return int(np.float32(size - odd) * np.float32(scale)) + odd


def _along(weights: Array, axis: int, images: Array) -> Array:
    return weights.astype(images.dtype).reshape(-1, *(1,) * (3 - axis))


@register("_contrib_AdaptiveAvgPooling2D")
class AdaptiveAvgPooling(Op):
    """Averages (batch, channel, height, width) data over windows that give `output_size`.

    Along an axis of n inputs and m outputs, window i is floor(i*n/m) up to ceil((i + 1)*n/m).
    `output_size` is (height, width), or one number for both, or empty for (1, 1).
    """

    floats_only = True

    output_size: tuple[int, ...] = ()

    @property
    def size(self) -> tuple[int, ...]:
        given = self.output_size or (1,)
        return given * 2 if len(given) == 1 else given

    def validate(self) -> None:
        check_plane_size("output_size", self.size)

    def infer_shape(self, data: Shape) -> Shape:
        check_images("data", data)
        return data[:2] + self.size

    def reference(self, data: Array) -> Any:
        if self.size == (1, 1):
            return total(data, (2, 3)) / (data.shape[2] * data.shape[3])
        rows, columns = self._matrices(data.shape, data.dtype)
        return weighted_sums(rows, data, columns.T)

    def backward(self, grad: Array, shapes: tuple[Shape, ...]) -> Any:
        if self.size == (1, 1):
            return np.broadcast_to(grad / (shapes[0][2] * shapes[0][3]), shapes[0])
        rows, columns = self._matrices(shapes[0], grad.dtype)
        return weighted_sums(rows.T, grad, columns)

    def windows(self, data: Shape) -> list[tuple[Array, Array]]:
        """Along each axis, where each window starts and where it ends."""
        return [
            (np.arange(m) * n // m, -(-np.arange(1, m + 1) * n // m))
            for n, m in zip(data[2:], self.size)
        ]

    def _matrices(self, data: Shape, dtype: Any) -> list[Array]:
        # The longest sum is that of a window, or backward that of the windows of one pixel.
        dtype = accumulator(dtype, max(max(n // m, m // n) for n, m in zip(data[2:], self.size)))
        return [averaging_matrix(*ends, n, dtype) for ends, n in zip(self.windows(data), data[2:])]
