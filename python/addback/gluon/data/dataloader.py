"""`mx.gluon.data.dataloader`: `DataLoader`, and the parts that libraries build their own from."""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from functools import partial
from multiprocessing.reduction import ForkingPickler
from typing import Any

from addback.core.context import cpu_pinned
from addback.core.errors import BadAssumption, BadValue
from addback.core.missing import explain_missing
from addback.gluon.data.batching import (
    Batchify,
    _as_in_context,
    default_batchify_fn,
    default_mp_batchify_fn,
    load_batch,
)
from addback.gluon.data.prefetching import Epoch, Workers, _MultiWorkerIter
from addback.gluon.data.processes import Processes
from addback.gluon.data.sampler import BatchSampler, RandomSampler, SequentialSampler
from addback.gluon.data.threads import Threads

__all__ = [
    "DataLoader",
    "ForkingPickler",
    "_MultiWorkerIter",
    "_as_in_context",
    "default_batchify_fn",
    "default_mp_batchify_fn",
]


class DataLoader:
    """Each loop over it is an epoch of batches, which `batchify_fn` makes from lists of samples.

    `batch_sampler` gives each batch's indices. Without one, `sampler` or `shuffle` gives the order,
    and `batch_size` and `last_batch` are those of a `BatchSampler`.

    `num_workers` processes, or threads with `thread_pool`, load `prefetch` batches ahead: by
    default two each. The loop waits `timeout` seconds for one. With `auto_reload` the workers start
    on an epoch before it is asked for. `pin_memory` gives arrays on `mx.cpu_pinned(pin_device_id)`.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = None,
        shuffle: bool = False,
        sampler: Any = None,
        last_batch: str | None = None,
        batch_sampler: Any = None,
        batchify_fn: Batchify | None = None,
        num_workers: int = 0,
        pin_memory: bool = False,
        pin_device_id: int = 0,
        prefetch: int | None = None,
        thread_pool: bool = False,
        timeout: float | None = 120,
        auto_reload: bool = False,
    ) -> None:
        if timeout is not None and timeout <= 0:
            raise BadAssumption(f"timeout is {timeout}, expected a positive number or None")
        if batch_sampler is None:
            batch_sampler = _batches(dataset, batch_size, shuffle, sampler, last_batch)
        elif shuffle or any(x is not None for x in (batch_size, sampler, last_batch)):
            raise BadValue("batch_sampler excludes batch_size, shuffle, sampler and last_batch")
        self._dataset, self._batch_sampler = dataset, batch_sampler
        self._batchify_fn = default_batchify_fn if batchify_fn is None else batchify_fn
        self._pin_memory, self._pin_device_id = pin_memory, pin_device_id
        self._num_workers, self._thread_pool = max(num_workers, 0), thread_pool
        self._prefetch = 2 * self._num_workers if prefetch is None else max(int(prefetch), 0)
        self._timeout, self.auto_reload = timeout, auto_reload
        self._worker_pool: Workers | None = None  # between epochs
        self._iter: Epoch | None = None  # the one that `auto_reload` has begun
        self._reload()

    def __len__(self) -> int:
        return len(self._batch_sampler)

    def __iter__(self) -> Iterator[Any]:
        if not self._num_workers:
            return self._in_this_thread()
        begun, self._iter = self._iter, None
        return begun if begun is not None and begun._worker_pool.is_usable() else self._new_epoch()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_worker_pool": None, "_iter": None}

    def clean(self) -> None:
        """End the workers that wait for the next loop, and drop what they have loaded for it."""
        self._worker_pool = self._iter = None

    def refresh(self) -> None:
        """Have the next loop read the dataset as it is now, also in worker processes."""
        self.clean()
        self._reload()

    def _in_this_thread(self) -> Iterator[Any]:
        for indices in self._batch_sampler:
            batch = load_batch(self._dataset, self._batchify_fn, indices)
            yield (
                _as_in_context(batch, cpu_pinned(self._pin_device_id))
                if self._pin_memory
                else batch
            )

    def _new_epoch(self) -> Epoch:
        workers, self._worker_pool = self._worker_pool, None
        if workers is None or not workers.is_usable():
            load, count = partial(load_batch, self._dataset, self._batchify_fn), self._num_workers
            depth = self._prefetch + 1
            workers = Threads(load, count) if self._thread_pool else Processes(load, count, depth)
        return Epoch(
            workers,
            self._batch_sampler,
            partial(_hand_back, weakref.ref(self)),  # a cycle would keep the workers alive
            pin_memory=self._pin_memory,
            pin_device_id=self._pin_device_id,
            prefetch=self._prefetch,
            timeout=self._timeout,
        )

    def _reload(self) -> None:
        if self.auto_reload and self._num_workers and self._iter is None:
            self._iter = self._new_epoch()


def _hand_back(owner: weakref.ref[DataLoader], workers: Workers) -> None:
    if (loader := owner()) is None:
        workers.terminate()
    else:
        loader._worker_pool = workers
        loader._reload()


def _batches(
    dataset: Any, batch_size: int | None, shuffle: bool, sampler: Any, last_batch: str | None
) -> BatchSampler:
    if batch_size is None:
        raise BadValue("a DataLoader needs batch_size or batch_sampler")
    if sampler is None:
        sampler = (RandomSampler if shuffle else SequentialSampler)(len(dataset))
    elif shuffle:
        raise BadValue("sampler excludes shuffle")
    return BatchSampler(sampler, batch_size, last_batch or "keep")


explain_missing(globals())
