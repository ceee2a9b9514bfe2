"""Comparing two images at many displacements, as networks for optical flow do."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.nn.window import Subscript
from addback.ops.definitions.vision.planes import check_images
from addback.ops.operator import Op
from addback.ops.registry import register


@register("Correlation")
class Correlation(Op):
    """y[n, d, p] = the mean of data1[n, c, p + k] * data2[n, c, p + k + d] over channels c and the
    offsets k of a square of `kernel_size`; without `is_multiply`, of their absolute difference.

    The displacements d, by rows, are the multiples of `stride2` up to `max_displacement` along both
    axes. Both images get `pad_size` zeros on each side. The positions p are `stride1` apart, and
    keep max_displacement + kernel_size // 2 from the edges.
    """

    inputs = ("data1", "data2")
    floats_only = True

    kernel_size: int = 1
    max_displacement: int = 1
    stride1: int = 1
    stride2: int = 1
    pad_size: int = 0
    is_multiply: bool = True

    @property
    def reach(self) -> int:
        """The number of displacements to each side."""
        return self.max_displacement // self.stride2

    def validate(self) -> None:
        if self.kernel_size < 1 or self.kernel_size % 2 == 0:
            raise MXNetError(f"kernel_size is {self.kernel_size}, expected a positive odd number")
        for name, least in ("max_displacement", 0), ("stride1", 1), ("stride2", 1), ("pad_size", 0):
            if (value := getattr(self, name)) < least:
                raise MXNetError(f"{name} is {value}, expected at least {least}")

    def parameter_shapes(self, data1: Shape) -> dict[str, Shape]:
        return {"data2": data1}

    def infer_shape(self, data1: Shape, data2: Shape) -> Shape:
        check_images("data1", data1)
        margin = self.max_displacement + self.kernel_size // 2 - self.pad_size
        sizes = [-(-(size - 2 * margin) // self.stride1) for size in data1[2:]]
        if min(sizes) < 1:
            raise MXNetError(f"data1 has shape {data1}, which leaves no output in {self!r}")
        return (data1[0], (2 * self.reach + 1) ** 2, *sizes)

    def reference(self, data1: Array, data2: Array) -> Any:
        output = np.zeros(self.infer_shape(data1.shape, data2.shape))
        first, second = self._padded(data1), self._padded(data2)
        for channel, here, there in self._pairs(output.shape):
            a, b = first[here], second[there]
            output[:, channel] += (a * b if self.is_multiply else abs(a - b)).sum(1, np.float64)
        return output / (self.kernel_size**2 * data1.shape[1])

    def backward(self, grad: Array, data1: Array, data2: Array) -> Any:
        first, second = self._padded(data1), self._padded(data2)
        results = np.zeros((2, *first.shape))
        shares = grad / (self.kernel_size**2 * data1.shape[1])
        for channel, here, there in self._pairs(grad.shape):
            a, b, share = first[here], second[there], shares[:, channel, None]
            if not self.is_multiply:
                b = np.where(a >= b, 1, np.sign(a - b))
                a = -b
            results[0][here] += share * b
            results[1][there] += share * a
        rows, columns = (slice(self.pad_size, self.pad_size + size) for size in data1.shape[2:])
        return list(results[..., rows, columns])

    def _padded(self, data: Array) -> Array:
        return np.pad(data, [(size, size) for size in (0, 0, self.pad_size, self.pad_size)])

    def _pairs(self, output: Shape) -> Iterator[tuple[int, Subscript, Subscript]]:
        """A channel of the output, and pixels of both padded images that it compares."""

        def pixels(*corner: int) -> Subscript:
            starts, step = (self.max_displacement + x for x in corner), self.stride1
            return (..., *(slice(x, x + n * step, step) for x, n in zip(starts, output[2:])))

        moves = [i * self.stride2 for i in range(-self.reach, self.reach + 1)]
        for channel, (down, across) in enumerate(itertools.product(moves, moves)):
            for y, x in np.ndindex(self.kernel_size, self.kernel_size):
                yield channel, pixels(y, x), pixels(y + down, x + across)
