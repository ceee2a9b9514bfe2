"""Keeping the float32 copies of `multi_precision` true to weights that a script has changed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from addback.core import _native
from addback.core.types import FLOAT16
from addback.ndarray.array import NDArray
from addback.optimizer.updater import Updater


class MasterWeights:
    """Without it, the next update would undo a `set_data`, a load or a clipping of the weights."""

    def __init__(self) -> None:
        self._updated: dict[tuple[Updater, int], tuple[NDArray, _native.Watch]] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return MasterWeights, ()  # a copy has other arrays to watch

    @contextmanager
    def following(self, updater: Updater, weights: Mapping[int, NDArray]) -> Iterator[None]:
        """Around an update of these weights."""
        applies = updater.optimizer.multi_precision
        halves = {i: x for i, x in weights.items() if x._spec.dtype == FLOAT16} if applies else {}
        for index, weight in halves.items():
            known, watch = self._updated.get((updater, index), (None, None))
            if watch is None or known is not weight or watch.has_changed():
                match updater.optimizer._ordered(updater.states.get(index)):
                    case (NDArray() as master, _) if master.shape == weight.shape:
                        _catch_up(master, weight)
        yield
        self._updated |= {(updater, i): (x, _native.Watch(x)) for i, x in halves.items()}


def _catch_up(master: NDArray, weight: NDArray) -> None:
    """An element that still rounds to its weight keeps its precision."""
    precise, rounded = master.asnumpy(), weight.asnumpy()
    changed = precise.astype(FLOAT16) != rounded
    if changed.any():
        precise[changed] = rounded[changed]
        master[...] = precise
