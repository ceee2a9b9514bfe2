"""Transposed convolution."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.nn.channels_last import SpatialLayer
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.nn.window import Window
from addback.ops.registry import register


@register("Deconvolution")
class Deconvolution(SpatialLayer):
    """The transpose of `Convolution`, on (batch, channel, ...) data with 1, 2 or 3 spatial axes.

    y[n, f, i*stride + k*dilate - pad] = bias[f] + sum over c, i, k of weight[c, f, k] * x[n, c, i]

    `weight` has shape (channels, num_filter / num_group, *kernel). An axis of the output has size
    (size - 1)*stride + (kernel - 1)*dilate + 1 - 2*pad + adj. A `target_shape` gives those sizes
    instead, and replaces `pad` and `adj`. `workspace`, `cudnn_tune` and `cudnn_off` have no effect
    on a CPU. `layout` is as in `Convolution`.
    """

    inputs = ("data", "weight", "bias")
    floats_only = has_weight = True
    backward_parts = Convolution.backward_parts

    kernel: tuple[int, ...]
    stride: tuple[int, ...] = ()
    dilate: tuple[int, ...] = ()
    pad: tuple[int, ...] = ()
    adj: tuple[int, ...] = ()
    target_shape: tuple[int, ...] = ()
    num_filter: int
    num_group: int = 1
    workspace: int = 512
    no_bias: bool = True
    cudnn_tune: Literal["off", "limited_workspace", "fastest"] | None = None
    cudnn_off: bool = False
    layout: str | None = None

    def validate(self) -> None:
        self._convolution(self.num_filter, self.pad).validate()
        rank = len(self.kernel)
        for name, values, least in ("adj", self.adj, 0), ("target_shape", self.target_shape, 1):
            if any(values) and (len(values) != rank or min(values) < least):
                raise MXNetError(f"{name} is {values}, expected {rank} values of at least {least}")

    def input_names(self) -> tuple[str, ...]:
        return self.inputs[:2] if self.no_bias else self.inputs

    def as_convolution(self, data_shape: Shape) -> Convolution:
        """The convolution without bias whose data gradient this is. It takes the same weight."""
        return self._convolution(data_shape[1], self._geometry(data_shape)[0])

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        self._window().check_rank(data)
        if data[1] % self.num_group:
            raise MXNetError(f"num_group ({self.num_group}) does not divide {data[1]} channels")
        weight = (data[1], self.num_filter // self.num_group, *self.kernel)
        return {"weight": weight, "bias": (self.num_filter,)}

    def infer_shape(self, data: Shape, *parameters: Shape) -> Shape:
        return (data[0], self.num_filter, *self._geometry(data)[1])

    def reference(self, data: Array, weight: Array, bias: Array | None = None) -> Any:
        shapes = (self.infer_shape(data.shape),)
        output = self.as_convolution(data.shape).backward_data(data, weight, shapes)
        if bias is not None:
            output += bias.reshape(-1, *(1,) * len(self.kernel))
        return output

    def backward_data(self, grad: Array, weight: Array, shapes: tuple[Shape, ...]) -> Any:
        return self.as_convolution(shapes[0]).reference(grad, weight)

    def backward_weights(self, grad: Array, data: Array, shapes: tuple[Shape, ...]) -> Any:
        weight, _ = self.as_convolution(data.shape).backward_weights(data, grad, shapes)
        return weight, grad.sum((0, *range(2, grad.ndim)), dtype=np.float64)

    def _window(self) -> Window:
        return Window.from_attributes(self.kernel, self.stride, self.dilate, self.pad)

    def _convolution(self, num_filter: int, pad: Shape) -> Convolution:
        return Convolution(
            kernel=self.kernel,
            stride=self.stride,
            dilate=self.dilate,
            pad=pad,
            num_filter=num_filter,
            num_group=self.num_group,
            no_bias=True,
            layout=self.layout,
        )

    def _geometry(self, data: Shape) -> tuple[Shape, Shape]:
        """The padding in effect, and the spatial sizes of the output."""
        window = self._window()
        window.check_rank(data)
        full = tuple((n - 1) * s + (k - 1) * d + 1 for n, k, s, d in zip(data[2:], *window[:3]))
        pad, adj = window.before, self.adj if any(self.adj) else (0,) * len(full)
        cause = f"adj is {adj}"
        if any(self.target_shape):
            excess = [size - target for size, target in zip(full, self.target_shape)]
            if min(excess) < 0:
                raise MXNetError(f"target_shape is {self.target_shape}, expected at most {full}")
            pad, adj = tuple((n + 1) // 2 for n in excess), tuple(n % 2 for n in excess)
            cause = f"target_shape {self.target_shape} needs adj {adj}"
        if any(extra >= stride for extra, stride in zip(adj, window.stride)):
            raise MXNetError(f"{cause}, but adj must be less than stride {window.stride}")
        sizes = tuple(size - 2 * cut + extra for size, cut, extra in zip(full, pad, adj))
        if min(*sizes, *data[2:]) < 1:
            raise MXNetError(f"data of shape {data} with pad {pad} leaves no output")
        return pad, sizes
