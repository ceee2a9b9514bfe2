"""`mx.gluon.contrib.data.sampler`: `IntervalSampler`."""

from __future__ import annotations

from collections.abc import Iterator

from addback.core.errors import BadAssumption
from addback.core.missing import explain_missing
from addback.gluon.data.sampler import Sampler

__all__ = ["IntervalSampler"]


class IntervalSampler(Sampler):
    """Indices in steps of `interval`: from 0, and with `rollover` then from 1, 2 and so on."""

    def __init__(self, length: int, interval: int, rollover: bool = True) -> None:
        if not 0 < interval <= length:
            raise BadAssumption(f"interval is {interval}, expected 1 to the length {length}")
        starts = range(interval if rollover else 1)
        self._passes = [range(start, length, interval) for start in starts]

    def __iter__(self) -> Iterator[int]:
        for indices in self._passes:
            yield from indices

    def __len__(self) -> int:
        return sum(map(len, self._passes))


explain_missing(globals())
