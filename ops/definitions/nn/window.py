"""The geometry of a window that slides over the spatial axes of (batch, channel, ...) data."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from addback.core.errors import MXNetError
from addback.core.types import Shape

Subscript = tuple[Any, ...]

_CHANNELS_FIRST = {1: "NCW", 2: "NCHW", 3: "NCDHW"}


class Tap(NamedTuple):
    """One element of the kernel: `output[target]` reads `data[source]` through it."""

    position: Subscript
    source: Subscript
    target: Subscript


class Window(NamedTuple):
    """One entry for each spatial axis. `before` and `after` are the padding."""

    kernel: Shape
    stride: Shape
    dilate: Shape
    before: Shape
    after: Shape

    @classmethod
    def from_attributes(cls, kernel: Shape, stride: Shape, dilate: Shape, pad: Shape) -> Window:
        """Check the attributes, and fill in those that are empty."""
        rank = len(kernel)
        if rank not in _CHANNELS_FIRST:
            raise MXNetError(f"kernel is {kernel}, expected 1, 2 or 3 sizes")

        def filled(name: str, values: Shape, least: int) -> Shape:
            if values and (len(values) != rank or min(values) < least):
                raise MXNetError(f"{name} is {values}, expected {rank} values of at least {least}")
            return values or (least,) * rank

        pad = filled("pad", pad, 0)
        return cls(
            filled("kernel", kernel, 1),
            filled("stride", stride, 1),
            filled("dilate", dilate, 1),
            pad,
            pad,
        )

    def check_rank(self, data: Shape) -> None:
        if len(data) != len(self.kernel) + 2:
            layout = _CHANNELS_FIRST[len(self.kernel)]
            raise MXNetError(f"data has shape {data}, but kernel {self.kernel} needs {layout}")

    def output_sizes(self, data: Shape, round_up: bool = False) -> Shape:
        """The spatial sizes of the output. With `round_up` the last window may overhang."""
        self.check_rank(data)
        sizes = []
        for size, kernel, stride, dilate, before, after in zip(data[2:], *self):
            room = before + size + after - (dilate * (kernel - 1) + 1)
            if room < 0:
                raise MXNetError(
                    f"kernel {self.kernel} with dilation {self.dilate} exceeds "
                    f"data of shape {data} with pad {self.before}"
                )
            sizes.append(1 + (-(-room // stride) if round_up else room // stride))
        return tuple(sizes)

    def taps(self, data: Shape, output: Shape) -> Iterator[Tap]:
        """The taps in row-major order, each cut down to where it meets data and not padding."""
        axes = map(_axis_taps, data[2:], output[2:], *self[:4])
        for combination in itertools.product(*axes):
            yield Tap(*((..., *index) for index in zip(*combination)))


def check_layout(layout: str | None, rank: int) -> None:
    """Refuse every layout but channels-first with `rank` spatial axes."""
    if layout not in (None, _CHANNELS_FIRST[rank]):
        raise MXNetError(
            f"layout does not fit {rank} spatial axes, as {_CHANNELS_FIRST[rank]!r} does"
        )


def _axis_taps(
    size: int, count: int, kernel: int, stride: int, dilate: int, before: int
) -> Iterator[tuple[int, slice, slice]]:
    for position in range(kernel):
        offset = position * dilate - before
        first, last = max(0, -(offset // stride)), min(count - 1, (size - 1 - offset) // stride)
        if first <= last:
            source = slice(first * stride + offset, last * stride + offset + 1, stride)
            yield position, source, slice(first, last + 1)
