"""Convolution."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.nn.channels_last import SpatialLayer
from addback.ops.definitions.nn.window import Window, check_layout
from addback.ops.registry import register


@register("Convolution")
class Convolution(SpatialLayer):
    """Cross-correlation of (batch, channel, ...) data over 1, 2 or 3 spatial axes.

    y[n, f, i] = bias[f] + sum over c, k of weight[f, c, k] * x[n, c, i*stride + k*dilate - pad]

    x is zero outside its bounds. Channels and filters are split into `num_group` groups, and a
    filter sees its own group only: `weight` has shape (num_filter, channels / num_group, *kernel).
    A `layout` of NWC, NHWC or NDHWC moves axis 1 of the data, weight and output to the end.
    `workspace`, `cudnn_tune` and `cudnn_off` have no effect on a CPU.
    """

    inputs = ("data", "weight", "bias")
    floats_only = has_weight = True
    backward_parts = {"backward_data": ("data",), "backward_weights": ("weight", "bias")}

    kernel: tuple[int, ...]
    stride: tuple[int, ...] = ()
    dilate: tuple[int, ...] = ()
    pad: tuple[int, ...] = ()
    num_filter: int
    num_group: int = 1
    workspace: int = 1024
    no_bias: bool = False
    cudnn_tune: Literal["off", "limited_workspace", "fastest"] | None = None
    cudnn_off: bool = False
    layout: str | None = None

    @property
    def window(self) -> Window:
        return Window.from_attributes(self.kernel, self.stride, self.dilate, self.pad)

    def validate(self) -> None:
        check_layout(self.layout, len(self.window.kernel))
        if min(self.num_filter, self.num_group) < 1 or self.num_filter % self.num_group:
            raise MXNetError(
                f"num_filter ({self.num_filter}) must be a multiple of "
                f"num_group ({self.num_group}), and both must be positive"
            )

    def input_names(self) -> tuple[str, ...]:
        return self.inputs[:2] if self.no_bias else self.inputs

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        self.window.check_rank(data)
        if data[1] % self.num_group:
            raise MXNetError(f"num_group ({self.num_group}) does not divide {data[1]} channels")
        weight = (self.num_filter, data[1] // self.num_group, *self.kernel)
        return {"weight": weight, "bias": (self.num_filter,)}

    def infer_shape(self, data: Shape, *parameters: Shape) -> Shape:
        return (data[0], self.num_filter, *self.window.output_sizes(data))

    def flops(self, data: Shape) -> int:
        """The arithmetic of the direct algorithm, which profiles measure every kernel by."""
        per_output = data[1] // self.num_group * math.prod(self.kernel)
        return 2 * math.prod(self.infer_shape(data)) * per_output

    def reference(self, data: Array, weight: Array, bias: Array | None = None) -> Any:
        output = np.zeros(self.infer_shape(data.shape), data.dtype)
        for tap in self.window.taps(data.shape, output.shape):
            part = output[tap.target]
            filters = self._filters(weight[tap.position])
            part += _product(filters, self._grouped(data[tap.source])).reshape(part.shape)
        if bias is not None:
            output += bias.reshape(-1, *(1,) * len(self.kernel))
        return output

    def backward_data(self, grad: Array, weight: Array, shapes: tuple[Shape, ...]) -> Any:
        result = np.zeros(shapes[0], grad.dtype)
        for tap in self.window.taps(result.shape, grad.shape):
            part = result[tap.source]
            filters = self._filters(weight[tap.position]).swapaxes(1, 2)
            part += _product(filters, self._grouped(grad[tap.target])).reshape(part.shape)
        return result

    def backward_weights(self, grad: Array, data: Array, shapes: tuple[Shape, ...]) -> Any:
        weight = np.zeros(shapes[1], grad.dtype)
        for tap in self.window.taps(data.shape, grad.shape):
            pixels = self._grouped(data[tap.source]).swapaxes(2, 3)
            product = _product(self._grouped(grad[tap.target]), pixels)
            weight[tap.position] = product.sum(0).reshape(weight.shape[:2])
        return weight, grad.sum((0, *range(2, grad.ndim)), dtype=np.float64)

    def _grouped(self, array: Array) -> Array:
        """As (batch, group, channel, pixel), and contiguous so that matmul uses BLAS."""
        batch, channels, *sizes = array.shape
        shape = (batch, self.num_group, channels // self.num_group, math.prod(sizes))
        return np.ascontiguousarray(array).reshape(shape)

    def _filters(self, tap: Array) -> Array:
        """One tap's weights as (group, filter, channel)."""
        shape = (self.num_group, self.num_filter // self.num_group, tap.shape[1])
        return np.ascontiguousarray(tap).reshape(shape)


def _product(lhs: Array, rhs: Array) -> Any:
    """lhs @ rhs. Depthwise filters give an inner size of 1, for which matmul is slow."""
    return lhs * rhs if lhs.shape[-1] == 1 else lhs @ rhs
