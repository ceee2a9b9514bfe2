"""`mx.gluon.data.sampler`: which samples an epoch has, and in which order."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from numbers import Integral
from typing import Any

import numpy as np

from addback.core.errors import BadValue
from addback.core.missing import explain_missing

__all__ = ["BatchSampler", "FilterSampler", "RandomSampler", "Sampler", "SequentialSampler"]

_ENDINGS = ("keep", "discard", "rollover")


class Sampler:
    """A subclass defines `__iter__`, which gives the indices of an epoch, and `__len__`."""

    def __iter__(self) -> Iterator[Any]:
        raise NotImplementedError(f"{type(self).__name__} must define __iter__")

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define __len__")


class SequentialSampler(Sampler):
    """`length` indices in order, from `start` on."""

    def __init__(self, length: int, start: int = 0) -> None:
        self._length, self._start = length, start

    def __iter__(self) -> Iterator[int]:
        yield from range(self._start, self._start + self._length)

    def __len__(self) -> int:
        return self._length


class RandomSampler(Sampler):
    """The indices below `length`, in an order that `np.random` draws for each epoch."""

    def __init__(self, length: int) -> None:
        self._length = length

    def __iter__(self) -> Iterator[int]:
        return map(int, np.random.permutation(self._length))

    def __len__(self) -> int:
        return self._length


class FilterSampler(Sampler):
    """The indices of the samples for which `fn` is true. It reads the whole dataset at once."""

    def __init__(self, fn: Callable[[Any], Any], dataset: Any) -> None:
        self._indices = [index for index in range(len(dataset)) if fn(dataset[index])]

    def __iter__(self) -> Iterator[int]:
        yield from self._indices

    def __len__(self) -> int:
        return len(self._indices)


class BatchSampler(Sampler):
    """Lists of `batch_size` indices from another sampler.

    `last_batch` is for a shorter rest: "keep" it, "discard" it, or let it "rollover" to the start
    of the next epoch.
    """

    def __init__(self, sampler: Any, batch_size: int, last_batch: str = "keep") -> None:
        if not isinstance(batch_size, int | Integral) or batch_size < 1:
            raise BadValue(f"batch_size is {batch_size!r}, expected a positive integer")
        if last_batch not in _ENDINGS:
            raise BadValue(f"last_batch is {last_batch!r}, expected one of {_ENDINGS}")
        self._sampler, self._batch_size, self._last_batch = sampler, batch_size, last_batch
        self._prev: list[Any] = []  # what has rolled over

    def __iter__(self) -> Iterator[list[Any]]:
        indices, self._prev = self._prev, []
        for index in self._sampler:
            indices.append(index)
            if len(indices) == self._batch_size:
                yield indices
                indices = []
        if self._last_batch == "rollover":
            self._prev = indices
        elif self._last_batch == "keep" and indices:
            yield indices

    def __len__(self) -> int:
        whole, rest = divmod(len(self._prev) + len(self._sampler), self._batch_size)
        return whole + bool(rest and self._last_batch == "keep")


explain_missing(globals())
