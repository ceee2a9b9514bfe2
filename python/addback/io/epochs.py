"""Which examples make up each batch, and what becomes of an epoch's last few."""

from __future__ import annotations

import numpy as np

from addback.core.errors import check_choice
from addback.core.types import Array
from addback.io.arguments import count

Selection = tuple[Array, int]  # a batch's examples, and its `pad`


class Epochs:
    """Cuts an order of examples into batches, under one of MXNet's `last_batch_handle`s."""

    def __init__(self, batch_size: int, last_batch_handle: str = "pad") -> None:
        check_choice("last_batch_handle", last_batch_handle, ("pad", "discard", "roll_over"))
        self.batch_size = count("batch_size", batch_size)
        self._handling = last_batch_handle
        self._order = self._held = np.arange(0)
        self._position = 0

    def start(self, order: Array) -> None:
        self._order, self._position = order, 0

    def forget(self) -> None:
        """Drop the examples that wait to roll over."""
        self._held = np.arange(0)

    def take(self) -> Selection | None:
        held, start = self._held, self._position
        if start >= len(self._order):
            return None
        self._position += self.batch_size - len(held)
        chosen = np.concatenate([held, self._order[start : self._position]])
        self.forget()
        missing = self.batch_size - len(chosen)
        if not missing:
            return chosen, len(held)  # MXNet counts rolled-over examples as `pad`
        if self._handling == "pad":
            return np.concatenate([chosen, np.resize(self._order, missing)]), missing
        if self._handling == "roll_over":
            self._held = chosen
        return None


class Rounds:
    """The batches of MXNet's file iterators, which fill the last one from the next epoch.

    With `round_batch`, that epoch goes on after the examples that it lent.
    """

    def __init__(self, examples: Array, batch_size: int, round_batch: bool, seed: int | None):
        """Each epoch is shuffled, unless `seed` is None."""
        self.batch_size = count("batch_size", batch_size)
        self._examples, self._round_batch = examples, round_batch
        self._shuffler = None if seed is None else np.random.default_rng(seed % 2**64)
        self._upcoming, self._lent = self._draw(), 0

    def next_epoch(self, finished: bool) -> list[Selection]:
        """The batches of the next epoch. One that was not `finished` has borrowed nothing."""
        order = self._upcoming[self._lent if finished else 0 :]
        self._upcoming = self._draw()
        missing = -len(order) % self.batch_size
        self._lent = missing % len(self._upcoming) if self._round_batch else 0
        filled = np.concatenate([order, np.resize(self._upcoming, missing)])
        *whole, last = filled.reshape(-1, self.batch_size)
        return [*((batch, 0) for batch in whole), (last, missing)]

    def _draw(self) -> Array:
        if self._shuffler is None:
            return self._examples
        return self._shuffler.permutation(self._examples)
