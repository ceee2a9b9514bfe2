"""What recorded calls have written to, since another view of it is not on the tape."""

from __future__ import annotations

from bisect import bisect_left, insort
from typing import Any, NamedTuple

from addback.core import _native


class Write(NamedTuple):
    elements: slice  # of the array that was asked about, in row-major order
    origin: Any


class ViewWrites:
    """One array and all its views share one of these, which is mostly empty."""

    _spans: list[tuple[int, int]] = []  # of addresses, in order; replaced before the first is added
    _origins: dict[tuple[int, int], Any]
    _longest = 0

    def __bool__(self) -> bool:
        return bool(self._spans)

    def add(self, array: _native.RawArray, origin: Any) -> None:
        if not self._spans:
            self._spans, self._origins = [], {}
        start = _native.address(array)
        span = start, start + array._spec.nbytes
        if span not in self._origins:
            insort(self._spans, span)
        self._origins[span] = origin
        self._longest = max(self._longest, array._spec.nbytes)

    def forget(self, array: _native.RawArray) -> None:
        """Drop the writes that lie wholly in `array`, all of which gets other values."""
        if self._spans and array._spec.tag is not None:
            start = _native.address(array)
            end = start + array._spec.nbytes
            first, last = (bisect_left(self._spans, (address,)) for address in (start, end))
            for span in self._spans[first:last]:
                if span[1] <= end:
                    del self._origins[span]
            self._spans[first:last] = [x for x in self._spans[first:last] if x[1] > end]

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
