"""Normalization within each sample."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.shared.axes import normalize_axis
from addback.ops.definitions.shared.sums import total
from addback.ops.operator import Op
from addback.ops.registry import register


def _check_eps(eps: float) -> None:
    if not eps >= 0:
        raise MXNetError(f"eps is {eps}, expected at least 0")


def _check_channels(data: Shape) -> None:
    if len(data) < 2:
        raise MXNetError(f"data has shape {data}, expected a batch axis and a channel axis")


class _Standardize(Op):
    """Sees the data as (outer, channels, inner), with one gamma and beta for each channel."""

    inputs = ("data", "gamma", "beta")
    floats_only = True

    def blocks(self, data: Shape) -> tuple[int, int, int]:
        raise NotImplementedError

    @property
    def statistics_axis(self) -> int:
        """The axis of `blocks` over which the mean and the variance are taken."""
        return 2

    def validate(self) -> None:
        _check_eps(self._eps)

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        return dict.fromkeys(self.inputs[1:], (self.blocks(data)[1],))

    def reference(self, data: Array, gamma: Array, beta: Array) -> Any:
        output, mean, deviation = self._standardized(data)
        output *= gamma[:, None]
        output += beta[:, None]
        return (output, mean, deviation)[: len(self.output_names())]

    def backward(self, grad: Array, data: Array, gamma: Array) -> Any:
        normal, _, deviation = self._standardized(data)
        grad = grad.reshape(normal.shape)
        scaled = grad * gamma[:, None]
        for_data = scaled - self._mean(scaled) - normal * self._mean(scaled * normal)
        for_gamma = (grad * normal).sum((0, 2), dtype=np.float64)
        return for_data / deviation, for_gamma, grad.sum((0, 2), dtype=np.float64)

    @property
    def _eps(self) -> float:
        eps: float = self.eps  # type: ignore[attr-defined]  # subclasses declare it in MXNet's order
        return eps

    def _mean(self, blocks: Array) -> Any:
        sums = blocks.sum(self.statistics_axis, np.float64, keepdims=True)
        return (sums / blocks.shape[self.statistics_axis]).astype(blocks.dtype)

    def _standardized(self, data: Array) -> tuple[Array, Array, Array]:
        blocks = data.reshape(self.blocks(data.shape))
        mean = self._mean(blocks)
        normal = blocks - mean
        deviation = np.sqrt(self._mean(normal * normal) + self._eps)
        normal /= deviation
        return normal, mean, deviation


@register("LayerNorm")
class LayerNorm(_Standardize):
    """y = (x - mean) / sqrt(var + eps) * gamma + beta, where all of those run along `axis`.

    `output_mean_var` adds the outputs mean and sqrt(var + eps), through which no gradient flows.
    """

    axis: int = -1
    eps: float = 9.999999747378752e-06  # 1e-5 in float32
    output_mean_var: bool = False

    @property
    def statistics_axis(self) -> int:
        return 1

    def blocks(self, data: Shape) -> tuple[int, int, int]:
        axis = normalize_axis(self.axis, data)
        return math.prod(data[:axis]), data[axis], math.prod(data[axis + 1 :])

    def output_names(self) -> tuple[str, ...]:
        return ("output", "mean", "std") if self.output_mean_var else self.outputs

    def infer_shape(self, data: Shape, *parameters: Shape) -> list[Shape]:
        axis = normalize_axis(self.axis, data)
        return [data] + [(*data[:axis], 1, *data[axis + 1 :])] * (2 * self.output_mean_var)


@register("InstanceNorm")
class InstanceNorm(_Standardize):
    """y = (x - mean) / sqrt(var + eps) * gamma + beta, on (batch, channel, ...) data.

    Each channel of each sample has its own mean and variance, and each channel its gamma and beta.
    """

    eps: float = 0.0010000000474974513  # 0.001 in float32

    def blocks(self, data: Shape) -> tuple[int, int, int]:
        _check_channels(data)
        return data[0], data[1], math.prod(data[2:])


@register("GroupNorm")
class GroupNorm(_Standardize):
    """y = (x - mean) / sqrt(var + eps) * gamma + beta, on (batch, channel, ...) data.

    The channels form `num_groups` groups. Each group of each sample has its own mean and variance,
    and each group (not each channel) its gamma and beta. `output_mean_var` adds the outputs mean
    and sqrt(var + eps), through which no gradient flows.
    """

    num_groups: int = 1
    eps: float = 9.999999747378752e-06  # 1e-5 in float32
    output_mean_var: bool = False

    def blocks(self, data: Shape) -> tuple[int, int, int]:
        _check_channels(data)
        if self.num_groups < 1 or data[1] % self.num_groups:
            raise MXNetError(
                f"num_groups is {self.num_groups}, expected a divisor of {data[1]} channels"
            )
        return data[0], self.num_groups, math.prod(data[1:]) // self.num_groups

    def output_names(self) -> tuple[str, ...]:
        return ("output", "mean", "std") if self.output_mean_var else self.outputs

    def infer_shape(self, data: Shape, *parameters: Shape) -> list[Shape]:
        statistics: Shape = self.blocks(data)[:2]
        return [data] + [statistics] * (2 * self.output_mean_var)


@register("L2Normalization")
class L2Normalization(Op):
    """y = x / sqrt(sum(x ** 2) + eps), on (batch, channel, ...) data.

    The sum is over all axes but the first ("instance"), over the channels ("channel"), or over
    the axes after them ("spatial").
    """

    floats_only = True
    same_shape = True

    eps: float = 1.000000013351432e-10  # 1e-10 in float32
    mode: Literal["channel", "instance", "spatial"] = "instance"

    def validate(self) -> None:
        _check_eps(self.eps)

    def infer_shape(self, data: Shape) -> Shape:
        least = {"instance": 1, "channel": 2, "spatial": 3}[self.mode]
        if len(data) < least:
            raise MXNetError(f"data has shape {data}, but mode {self.mode!r} needs {least} axes")
        return data

    def reference(self, data: Array) -> Any:
        return data / self._norm(data)

    def backward(self, grad: Array, data: Array) -> Any:
        norm = self._norm(data)
        unit = data / norm
        return (grad - unit * self._sum(grad * unit)) / norm

    def _sum(self, values: Array) -> Any:
        first = 2 if self.mode == "spatial" else 1
        end = 2 if self.mode == "channel" else values.ndim
        return total(values, tuple(range(first, end)))

    def _norm(self, data: Array) -> Any:
        return np.sqrt(self._sum(data * data) + self.eps)
