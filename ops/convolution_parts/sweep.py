"""The geometry that ops/native/src/sweep.h reads: a convolution, or part of its gradient."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from addback.core.types import Shape
from addback.ops.definitions.nn.convolution import Convolution


class Axis(NamedTuple):
    """Window i reads source[i * step + offset] and writes target[origin + i * spacing]."""

    size: int = 1
    out_size: int = 1
    windows: int = 1
    step: int = 1
    origin: int = 0
    spacing: int = 1
    taps: Sequence[tuple[int, int]] = ((0, 0),)  # offset, and index in the kernel, by rising offset

    @property
    def gap(self) -> int:
        """From one tap to the next."""
        return self.taps[1][0] - self.taps[0][0]

    def tiles(self, size: int) -> int:
        """How many of that size cover the windows. Under dilation, each takes every so many."""
        whole, rest = divmod(self.windows, size * self.gap)
        return whole * self.gap + min(rest, self.gap)

    def products(self) -> int:
        """How often a tap meets the image, and not the padding."""
        ranges = (
            range(
                max(-(at // self.step), 0), min((self.size - 1 - at) // self.step + 1, self.windows)
            )
            for at, _ in self.taps
        )
        return sum(map(len, ranges))

    def parameters(self) -> dict[str, Any]:
        return self._asdict() | {"taps": [offset for offset, _ in self.taps]}


class Sweep(NamedTuple):
    """It always has three axes, of which the first may have size 1."""

    source: Shape
    target: Shape
    groups: int
    axes: Sequence[Axis]

    @property
    def taps(self) -> int:
        return math.prod(len(axis.taps) for axis in self.axes)

    def slots(self, kernel: Shape) -> tuple[int, ...]:
        """For each weight of a kernel, which tap it is, or -1."""
        taps = itertools.product(*([index for _, index in axis.taps] for axis in self.axes))
        numbers = {tap: number for number, tap in enumerate(taps)}
        weights = itertools.product(*map(range, (1, 1, *kernel)[-3:]))
        return tuple(numbers.get(weight, -1) for weight in weights)

    def parameters(self) -> dict[str, Any]:
        return {
            "images": self.source[0],
            "groups": self.groups,
            "channels": self.source[1],
            "filters": self.target[1],
            **{name: axis.parameters() for name, axis in zip("zyx", self.axes)},
        }


def forward_sweep(op: Convolution, data: Shape) -> Sweep:
    output = op.infer_shape(data)
    axes = [
        Axis(size, count, count, stride, 0, 1, [(k * dilate - pad, k) for k in range(kernel)])
        for size, count, kernel, stride, dilate, pad in zip(data[2:], output[2:], *op.window[:4])
    ]
    return Sweep(data, output, op.num_group, (Axis(), Axis(), *axes)[-3:])


def backward_sweeps(op: Convolution, data: Shape) -> list[Sweep]:
    """Under stride s, every s-th pixel of the data meets the same taps, which may be none."""
    output = op.infer_shape(data)
    phases = map(_phases, output[2:], data[2:], *op.window[:4])
    return [
        Sweep(output, data, op.num_group, (Axis(), Axis(), *axes)[-3:])
        for axes in itertools.product(*phases)
    ]


def _phases(source: int, size: int, kernel: int, stride: int, dilate: int, pad: int) -> list[Axis]:
    def phase(first: int) -> Axis:
        reaches = ((first + pad - k * dilate, k) for k in reversed(range(kernel)))
        taps = [(reach // stride, k) for reach, k in reaches if reach % stride == 0]
        return Axis(source, size, len(range(first, size, stride)), 1, first, stride, taps)

    return [phase(first) for first in range(min(stride, size))]
