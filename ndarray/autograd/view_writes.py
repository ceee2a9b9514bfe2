"""What recorded calls have written to, since another view of it is not on the tape."""

from __future__ import annotations

from bisect import bisect_left, insort
from typing import Any, NamedTuple

from addback.core import _native


class Write(NamedTuple):
    elements: slice  # of the array that was asked about, in row-major order
    origin: Any


class ViewWrites:
    """Each origin holds its array, so no other can come to have those addresses."""

    def __init__(self) -> None:
        self._spans: list[tuple[int, int]] = []
        self._origins: dict[tuple[int, int], Any] = {}
        self._longest = 0

    def add(self, array: _native.RawArray, origin: Any) -> None:
        start = _native.address(array)
        span = start, start + array._spec.nbytes
        if span not in self._origins:
            insort(self._spans, span)
        self._origins[span] = origin
        self._longest = max(self._longest, array._spec.nbytes)

    def within(self, array: _native.RawArray) -> list[Write]:
        if not self._spans:
            return []
        spec, start = array._spec, _native.address(array)
        first, last = (
            bisect_left(self._spans, (start + n,)) for n in (-self._longest, spec.nbytes)
        )
        writes = []
        for span in self._spans[first:last]:
            begin, end = (max(at - start, 0) // spec.dtype.itemsize for at in span)
            if end:
                elements = slice(begin, end) if spec.is_plain else slice(None)
                writes.append(Write(elements, self._origins[span]))
        return writes
