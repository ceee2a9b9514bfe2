"""Placing buffers in one block of memory, so that those never alive together share bytes."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Container, Sequence
from typing import NamedTuple

from addback.core.steps import Buffer, Step

ALIGNMENT = 64


class Arena(NamedTuple):
    offsets: dict[Buffer, int]
    nbytes: int


def plan_saved(forward: Sequence[Step], backward: Sequence[Step]) -> Arena:
    """Place what forward leaves for backward. No two share bytes, so backward may run again."""
    read_later = {buffer for step in backward for buffer in step.buffers()}
    used = dict.fromkeys(buffer for step in forward for buffer in step.buffers())
    kept = [buffer for buffer in used if buffer in read_later and not buffer.is_slot]
    return _placed([kept])


def plan_arena(steps: Sequence[Step], elsewhere: Container[Buffer] = ()) -> Arena:
    """Place the buffers of one program by their lifetimes, but for those that lie `elsewhere`."""
    used = [
        [b for b in dict.fromkeys(step.buffers()) if not b.is_slot and b not in elsewhere]
        for step in steps
    ]
    return _placed(used)


def _placed(used: Sequence[Sequence[Buffer]]) -> Arena:
    """Given the buffers in use at each time. Sparse ones come first, where offsets number them."""
    last_use = {buffer: time for time, buffers in enumerate(used) for buffer in buffers}
    dense, sparse = spaces = _FreeSpace(), _FreeSpace()
    offsets: dict[Buffer, int] = {}
    for time, buffers in enumerate(used):
        for buffer in buffers:
            if buffer not in offsets:
                offsets[buffer] = spaces[buffer.is_sparse].take(_size(buffer))
        for buffer in buffers:
            if last_use[buffer] == time:
                spaces[buffer.is_sparse].give_back(offsets[buffer], _size(buffer))
    if start := _rounded(sparse.top):
        offsets = {b: offset if b.is_sparse else start + offset for b, offset in offsets.items()}
    return Arena(offsets, start + dense.top)


def _size(buffer: Buffer) -> int:
    return buffer.nbytes if buffer.is_sparse else _rounded(buffer.nbytes)


def _rounded(nbytes: int) -> int:
    return -(-nbytes // ALIGNMENT) * ALIGNMENT


class _FreeSpace:
    """The holes below `top`. A request takes the smallest that fits."""

    def __init__(self) -> None:
        self.top = 0
        self.by_size: list[tuple[int, int]] = []
        self.end_of: dict[int, int] = {}
        self.start_of: dict[int, int] = {}

    def take(self, size: int) -> int:
        position = bisect_left(self.by_size, (size, 0))
        if position < len(self.by_size):
            start = self.by_size[position][1]
            end = self._remove(start)
            self.give_back(start + size, end - start - size)
            return start
        start = self.start_of.get(self.top, self.top)
        if start < self.top:
            self._remove(start)
        self.top = start + size
        return start

    def give_back(self, start: int, size: int) -> None:
        if not size:
            return
        end = start + size
        if end in self.end_of:
            end = self._remove(end)
        if start in self.start_of:
            start = self.start_of[start]
            self._remove(start)
        self.end_of[start], self.start_of[end] = end, start
        insort(self.by_size, (end - start, start))

    def _remove(self, start: int) -> int:
        end = self.end_of.pop(start)
        del self.start_of[end], self.by_size[bisect_left(self.by_size, (end - start, start))]
        return end
