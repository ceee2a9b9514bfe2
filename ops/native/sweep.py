"""The geometry that ops/native/src/sweep.h reads: a convolution, or part of its gradient."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

from addback.core.types import Shape
from addback.ops.definitions.nn.window import Window


class Axis(NamedTuple):
    """Window i reads source[i * step + offset] and writes target[origin + i * spacing]."""

    windows: int
    step: int
    origin: int
    spacing: int
    taps: Sequence[tuple[int, int]]  # offset, and index in the kernel, by rising offset


class Sweep(NamedTuple):
    source: Shape
    target: Shape
    y: Axis
    x: Axis

    def weight_taps(self, kernel_width: int) -> list[int]:
        """Where each tap's weight is in a filter."""
        return [row * kernel_width + column for _, row in self.y.taps for _, column in self.x.taps]

    def parameters(self) -> dict[str, Any]:
        spans: list[list[int]] = []  # neighbouring taps, which are one stretch of memory
        for offset, _ in self.x.taps:
            if spans and sum(spans[-1]) == offset:
                spans[-1][1] += 1
            else:
                spans.append([offset, 1])
        return {
            **image_sizes(self.source),
            **dict(zip(("filters", "out_height", "out_width"), self.target[1:])),
            "rows": self.y.windows,
            "columns": self.x.windows,
            "step_y": self.y.step,
            "step_x": self.x.step,
            "out_y": self.y.origin,
            "out_x": self.x.origin,
            "out_step_y": self.y.spacing,
            "out_step_x": self.x.spacing,
            "runs": [{"y": y, "x": x, "length": n} for y, _ in self.y.taps for x, n in spans],
        }


def image_sizes(shape: Shape) -> dict[str, int]:
    return dict(zip(("images", "channels", "height", "width"), shape, strict=True))


def forward_sweep(window: Window, data: Shape, output: Shape) -> Sweep:
    y, x = (
        Axis(count, stride, 0, 1, [(k * dilate - pad, k) for k in range(kernel)])
        for count, kernel, stride, dilate, pad in zip(output[2:], *window[:4])
    )
    return Sweep(data, output, y, x)


def backward_sweeps(window: Window, data: Shape, output: Shape) -> list[Sweep]:
    """Under stride s, every s-th pixel of the data meets the same taps, which may be none."""
    phases = [
        [
            Axis(
                len(range(first, size, stride)),
                1,
                first,
                stride,
                _taps(first + pad, kernel, stride, dilate),
            )
            for first in range(min(stride, size))
        ]
        for size, kernel, stride, dilate, pad in zip(data[2:], *window[:4])
    ]
    return [Sweep(output, data, y, x) for y, x in itertools.product(*phases)]


def _taps(position: int, kernel: int, stride: int, dilate: int) -> list[tuple[int, int]]:
    reaches = ((position - k * dilate, k) for k in reversed(range(kernel)))
    return [(reach // stride, k) for reach, k in reaches if reach % stride == 0]
