"""Pooling."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.nn.channels_last import SpatialLayer
from addback.ops.definitions.nn.window import Window, check_layout
from addback.ops.definitions.shared.sums import accumulator, total
from addback.ops.registry import register


@register("Pooling")
class Pooling(SpatialLayer):
    """Reduces each window of (batch, channel, ...) data with 1, 2 or 3 spatial axes.

    max  the largest element, or NaN if there is one; the first such element gets the gradient
    sum  sum(x)
    avg  sum(x) / count, where padding counts unless `count_include_pad` is False
    lp   sum(x ** p_value) ** (1 / p_value), for a `p_value` of 1, 2 or 3

    `pooling_convention` sets the size of each output axis:

    valid  floor((size + 2*pad - kernel) / stride) + 1
    full   ceil((size + 2*pad - kernel) / stride) + 1
    same   ceil(size / stride), for one spatial axis without `pad`

    What overhangs the padding never counts. A window without any data gives 0, or for max the
    lowest number. `global_pool` makes one window of all the data, whatever `kernel`, `stride`
    and `pad` are. `cudnn_off` has no effect on a CPU. `layout` is as in `Convolution`.
    """

    floats_only = True

    kernel: tuple[int, ...] = ()
    pool_type: Literal["max", "avg", "sum", "lp"] = "max"
    global_pool: bool = False
    cudnn_off: bool = False
    pooling_convention: Literal["valid", "full", "same"] = "valid"
    stride: tuple[int, ...] = ()
    pad: tuple[int, ...] = ()
    p_value: int | None = None
    count_include_pad: bool | None = None
    layout: str | None = None

    @property
    def keeps_float16(self) -> bool:  # type: ignore[override]
        return self.pool_type == "max"  # float32's lowest number would round to -inf

    @property
    def counts_padding(self) -> bool:
        return self.count_include_pad is not False

    def validate(self) -> None:
        if self.pool_type == "lp" and self.p_value not in (1, 2, 3):
            raise MXNetError(f"p_value is {self.p_value}, but pool_type 'lp' needs 1, 2 or 3")
        if self.global_pool:
            return
        if self.pooling_convention == "same" and (len(self.kernel) != 1 or any(self.pad)):
            raise MXNetError("pooling_convention 'same' needs a kernel of 1 axis and no pad")
        check_layout(self.layout, len(self._declared_window().kernel))

    def window(self, data_shape: Shape) -> Window:
        """The window on such data. Its `after` leaves out any overhang."""
        if self.global_pool:
            return Window.from_attributes(data_shape[2:], (), (), ())
        return self._declared_window()

    def infer_shape(self, data: Shape) -> Shape:
        if not 3 <= len(data) <= 5 or 0 in data[2:]:
            raise MXNetError(f"data has shape {data}, expected 1 to 3 spatial axes, none empty")
        check_layout(self.layout, len(data) - 2)
        window = self.window(data)
        window.check_rank(data)
        if self.pooling_convention == "same" and not self.global_pool:
            return (*data[:2], -(-data[2] // window.stride[0]))
        return data[:2] + window.output_sizes(data, round_up=self.pooling_convention == "full")

    def every_window_holds_data(self, data: Shape) -> bool:
        window = self.window(data)
        axes = zip(
            data[2:], self.infer_shape(data)[2:], window.kernel, window.stride, window.before
        )
        return all(pad < k and (n - 1) * step - pad < size for size, n, k, step, pad in axes)

    def window_size(self, data: Shape) -> int:
        """The most elements that a window holds."""
        return math.prod(map(min, self.window(data).kernel, data[2:]))

    def overlap(self, data: Shape) -> int:
        """The most windows that hold one element."""
        window = self.window(data)
        axes = zip(self.infer_shape(data)[2:], window.kernel, window.stride)
        return math.prod(min(count, -(-kernel // stride)) for count, kernel, stride in axes)

    def reference(self, data: Array) -> Any:
        if self.pool_type == "max":
            wide = data.astype(np.promote_types(data.dtype, np.float32), copy=False)  # for speed
            largest = self._reduce(np.maximum, wide, -np.inf)
            return np.where(self._counts(data.shape, False), largest, np.finfo(data.dtype).min)
        if self.pool_type == "avg":
            return self._reduce(np.add, data, 0) / self._divisors(data)
        if self._power == 1:
            return self._reduce(np.add, data, 0)
        root = np.sqrt if self._power == 2 else np.cbrt
        return root(self._reduce(np.add, data.astype(np.float64) ** self._power, 0))

    def backward(self, grad: Array, data: Array, output: Array) -> Any:
        if self.pool_type == "max":
            return self._to_first_maximum(grad, data, output)
        if self.pool_type == "avg":
            return self._spread(grad / self._divisors(data), data.shape)
        if self._power == 1:
            return self._spread(grad, data.shape)
        exponent = self._power - 1
        shares = np.where(output == 0, 0, grad / output.astype(np.float64) ** exponent)
        return self._spread(shares, data.shape) * data.astype(np.float64) ** exponent

    @property
    def _power(self) -> int:
        return self.p_value if self.pool_type == "lp" and self.p_value else 1

    def _declared_window(self) -> Window:
        # Graphs with "same" spell their absent padding (0, 0, 0), whatever the rank.
        pad = () if self.pooling_convention == "same" else self.pad
        if len(pad) == 2 * len(self.kernel) and len(set(pad)) == 1:
            pad = pad[::2]  # GluonCV's DropBlock names both sides of each axis
        return Window.from_attributes(self.kernel, self.stride, (), pad)

    def _reduce(self, combine: np.ufunc, data: Array, initial: float) -> Any:
        is_sum, spatial = combine is np.add, tuple(range(2, data.ndim))
        if self.global_pool:
            return total(data, spatial) if is_sum else combine.reduce(data, spatial, keepdims=True)
        dtype = accumulator(data.dtype, self.window_size(data.shape)) if is_sum else data.dtype
        output = np.full(self.infer_shape(data.shape), initial, dtype)
        for tap in self.window(data.shape).taps(data.shape, output.shape):
            combine(output[tap.target], data[tap.source], out=output[tap.target])
        return output

    def _spread(self, shares: Array, shape: Shape) -> Array:
        """For each element of the data, the sum of the shares of the windows that hold it."""
        result = np.zeros(shape, accumulator(shares.dtype, self.overlap(shape)))
        if self.global_pool:
            result[...] = shares
            return result
        for tap in self.window(shape).taps(shape, shares.shape):
            result[tap.source] += shares[tap.target]
        return result

    def _to_first_maximum(self, grad: Array, data: Array, output: Array) -> Array:
        if self.global_pool:
            rows = data.reshape(grad.size, int(np.prod(data.shape[2:])))
            flat = np.zeros(rows.shape, grad.dtype)
            flat[np.arange(grad.size), rows.argmax(1)] = grad.ravel()
            return flat.reshape(data.shape)
        result = np.zeros(data.shape, accumulator(grad.dtype, self.overlap(data.shape)))
        unclaimed = np.ones(grad.shape, bool)
        for tap in self.window(data.shape).taps(data.shape, grad.shape):
            values = data[tap.source]
            wins = ((values == output[tap.target]) | np.isnan(values)) & unclaimed[tap.target]
            result[tap.source] += np.where(wins, grad[tap.target], 0)
            unclaimed[tap.target] &= ~wins
        return result

    def _counts(self, data: Shape, with_padding: bool) -> Array:
        """The number of elements in each window."""
        counts: Array = np.ones((), np.int64)
        axes = zip(data[2:], self.infer_shape(data)[2:], *self.window(data))
        for size, windows, kernel, stride, _, before, after in axes:
            low, high = (-before, size + after) if with_padding else (0, size)
            starts = np.arange(windows) * stride - before
            lengths = np.clip(starts + kernel, low, high) - np.clip(starts, low, high)
            counts = np.multiply.outer(counts, lengths)
        return counts

    def _divisors(self, data: Array) -> Any:
        return np.maximum(self._counts(data.shape, self.counts_padding), 1).astype(data.dtype)
