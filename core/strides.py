"""`Region`: elements at even distances along each axis, as in a slice or a transposition."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from addback.core.types import Shape


class Region(NamedTuple):
    """The element at index i lies at `start` + the sum of i[axis] * strides[axis], in elements."""

    shape: Shape
    strides: tuple[int, ...]
    start: int = 0

    @staticmethod
    @lru_cache(maxsize=1024)
    def row_major(shape: Shape) -> Region:
        return Region(shape, tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape))))

    def transposed(self, order: Sequence[int]) -> Region:
        shape, strides = (tuple(x[axis] for axis in order) for x in (self.shape, self.strides))
        return Region(shape, strides, self.start)

    def swapped(self, first: int = -2, second: int = -1) -> Region:
        order = list(range(len(self.shape)))
        order[first], order[second] = order[second], order[first]
        return self.transposed(order)

    def sliced(self, ranges: Sequence[range]) -> Region:
        """`ranges` has the indices to keep along each axis."""
        pairs = list(zip(ranges, self.strides, strict=True))
        return Region(
            tuple(map(len, ranges)),
            tuple(kept.step * stride for kept, stride in pairs),
            self.start + sum(kept.start * stride for kept, stride in pairs),
        )

    def cut(self, axis: int, begin: int, size: int) -> Region:
        ranges = list(map(range, self.shape))
        ranges[axis] = range(begin, begin + size)
        return self.sliced(ranges)

    def broadcast(self, shape: Shape) -> Region:
        own = (0 if size == 1 else stride for size, stride in zip(self.shape, self.strides))
        return Region(shape, (*[0] * (len(shape) - len(self.shape)), *own), self.start)

    def reshaped(self, shape: Shape) -> Region | None:
        """The same elements in the same row-major order, if strides can still describe them."""
        runs: list[tuple[int, int]] = []  # size and stride, of axes that continue one another
        for size, stride in zip(self.shape, self.strides):
            if runs and runs[-1][1] == size * stride:
                runs[-1] = runs[-1][0] * size, stride
            elif size != 1:
                runs.append((size, stride))
        strides = []
        left, stride = 1, 0
        for size in reversed(shape):
            if left == 1 and size != 1:
                left, stride = runs.pop()
            if left % size:
                return None
            strides.append(stride)
            left, stride = left // size, stride * size
        return Region(shape, tuple(reversed(strides)), self.start)

    def split(self, shape: Shape) -> Region:
        """`reshaped`, for a shape that only divides axes or adds or drops some of size 1."""
        found = self.reshaped(shape)
        assert found is not None
        return found

    def bounds(self) -> range:
        """From the lowest position of an element to the highest."""
        lowest = highest = self.start
        for size, stride in zip(self.shape, self.strides):
            if (reach := (size - 1) * stride) < 0:
                lowest += reach
            else:
                highest += reach
        return range(lowest, highest + 1)
