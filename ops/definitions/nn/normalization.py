"""Normalization over the batch and over neighbouring channels."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from typing import Any, Self

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import FLOAT16, FLOAT32, Array, DType, Shape
from addback.ops.definitions.shared.axes import normalize_axis
from addback.ops.definitions.shared.sums import SHORT_SUM, accumulator
from addback.ops.operator import Op
from addback.ops.registry import register


@register("BatchNorm")
class BatchNorm(Op):
    """y = (x - mean) / sqrt(var + eps) * gamma + beta, for each channel along `axis`.

    In training, unless `use_global_stats`, mean and var (biased) are those of the batch, and
    moving = moving * momentum + batch * (1 - momentum). Otherwise they are the moving ones.
    `fix_gamma` takes gamma as 1 and gives it a zero gradient. float16 data takes float32
    parameters. `output_mean_var` adds the outputs mean and 1 / sqrt(var + eps), through which no
    gradient flows. `cudnn_off` and the calibration range have no effect on floats on a CPU.
    """

    inputs = ("data", "gamma", "beta", "moving_mean", "moving_var")
    auxiliary = ("moving_mean", "moving_var")
    floats_only = True
    uses_mode = True

    eps: float = 0.0010000000474974513  # 0.001 in float32
    momentum: float = 0.8999999761581421  # 0.9 in float32
    fix_gamma: bool = True
    use_global_stats: bool = False
    output_mean_var: bool = False
    axis: int = 1
    cudnn_off: bool = False
    min_calib_range: float | None = None
    max_calib_range: float | None = None

    @property
    def uses_batch_statistics(self) -> bool:
        return self.training and not self.use_global_stats

    def has_long_sums(self, data: Shape) -> bool:
        """Whether a channel has more values than a running float32 sum can add up well."""
        return math.prod(data) > SHORT_SUM * data[self.axis]

    def validate(self) -> None:
        if not self.eps >= 0:
            raise MXNetError(f"eps is {self.eps}, expected at least 0")

    def output_names(self) -> tuple[str, ...]:
        return ("output", "mean", "var") if self.output_mean_var else ("output",)

    def hidden_names(self) -> tuple[str, ...]:
        # The visible "var" is no variance. A gradient rule gets the last result of that name.
        return ("var",) if self.output_mean_var else ("mean", "var")

    def updated_names(self) -> tuple[str, ...]:
        return self.auxiliary if self.uses_batch_statistics else ()

    def frozen(self, trained: Collection[int]) -> Self:
        return self if trained else self.replace(momentum=1.0)

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        return dict.fromkeys(self.inputs[1:], (data[normalize_axis(self.axis, data)],))

    def infer_shape(self, data: Shape, gamma: Shape, *others: Shape) -> list[Shape]:
        return [data] + [gamma] * (len(self.result_names()) - 1)

    def parameter_dtypes(self, main: DType) -> Mapping[str, DType]:
        return dict.fromkeys(self.inputs[1:], FLOAT32 if main == FLOAT16 else main)

    def infer_dtype(self, data: DType, gamma: DType, *others: DType) -> list[DType]:
        return [data] + [gamma] * (len(self.result_names()) - 1)

    def reference(
        self, data: Array, gamma: Array, beta: Array, moving_mean: Array, moving_var: Array
    ) -> Any:
        mean, var = moving = moving_mean.astype(np.float64), moving_var.astype(np.float64)
        updates = list(moving) if self.uses_batch_statistics else []
        if self.uses_batch_statistics and data.size:  # an empty batch has no statistics
            axes = self._other_axes(data)
            mean, var = data.mean(axes, dtype=np.float64), data.var(axes, dtype=np.float64)
            kept = self.momentum
            updates = [old * kept + new * (1 - kept) for old, new in zip(moving, (mean, var))]
        inverse = self._inverse_deviation(var)
        output = data - self._along(mean, data)
        output *= self._along(inverse if self.fix_gamma else inverse * gamma, data)
        output += self._along(beta, data)
        statistics = (mean, self.shown_spread(var), var) if self.output_mean_var else (mean, var)
        return output, *statistics, *updates

    def backward(self, grad: Array, data: Array, gamma: Array, mean: Array, var: Array) -> Any:
        axes, inverse = self._other_axes(data), self._inverse_deviation(var)
        normal = (data - self._along(mean, data)) * self._along(inverse, data)
        for_gamma, for_beta = (terms.sum(axes, np.float64) for terms in (grad * normal, grad))
        if self.uses_batch_statistics and data.size:
            through_statistics = self._along(for_beta, data) + normal * self._along(for_gamma, data)
            grad = grad - through_statistics / (data.size // gamma.size)
        for_data = grad * self._along(inverse if self.fix_gamma else inverse * gamma, data)
        return for_data, np.zeros_like(gamma) if self.fix_gamma else for_gamma, for_beta

    def shown_spread(self, var: Array) -> Any:
        """The third output, with `output_mean_var`."""
        return self._inverse_deviation(var)

    def _inverse_deviation(self, var: Array) -> Any:
        return 1 / np.sqrt(var.astype(np.float64) + self.eps)

    def _other_axes(self, data: Array) -> tuple[int, ...]:
        return tuple(axis for axis in range(data.ndim) if axis != self.axis % data.ndim)

    def _along(self, channels: Array, data: Array) -> Array:
        """One value for each channel, shaped to broadcast against the data."""
        return np.expand_dims(channels, self._other_axes(data))


@register("LRN")
class LRN(Op):
    """y = x / (knorm + alpha / nsize * sum(x ** 2)) ** beta.

    The sum is over the `nsize` channels (axis 1) centred on that of x.
    """

    floats_only = True

    alpha: float = 1e-4
    beta: float = 0.75
    knorm: float = 2.0
    nsize: int

    def validate(self) -> None:
        if self.nsize < 1 or self.nsize % 2 == 0:
            raise MXNetError(f"nsize is {self.nsize}, expected a positive odd number")

    def infer_shape(self, data: Shape) -> Shape:
        if len(data) < 3:
            raise MXNetError(f"data has shape {data}, expected batch, channel and spatial axes")
        return data

    def reference(self, data: Array) -> Any:
        return data * self._base(data) ** -self.beta

    def backward(self, grad: Array, data: Array) -> Any:
        base = self._base(data)
        direct = grad * base**-self.beta
        through_base = data * self._neighbour_sum(direct * data / base)
        return direct - 2 * self.beta * self.alpha / self.nsize * through_base

    def _base(self, data: Array) -> Any:
        return self.knorm + self.alpha / self.nsize * self._neighbour_sum(data * data)

    def _neighbour_sum(self, values: Array) -> Array:
        total = values.astype(accumulator(values.dtype, min(self.nsize, values.shape[1])))
        for distance in range(1, min(self.nsize // 2 + 1, values.shape[1])):
            total[:, distance:] += values[:, :-distance]
            total[:, :-distance] += values[:, distance:]
        return total
