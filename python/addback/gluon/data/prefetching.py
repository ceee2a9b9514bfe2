"""Iterators that keep workers some batches ahead of the loop, and give the batches in order."""

from __future__ import annotations

import multiprocessing
import pickle
from collections.abc import Callable
from typing import Any, Self

from addback.core.context import cpu_pinned
from addback.core.errors import MXNetError
from addback.gluon.data.batching import _as_in_context
from addback.gluon.data.processes import Processes
from addback.gluon.data.threads import Threads

Workers = Processes | Threads


class WorkerTimeout(MXNetError, multiprocessing.TimeoutError):
    """A batch did not come in time."""


class _MultiWorkerIter:
    """On a `multiprocessing.Pool`, whose `worker_fn(indices, batchify_fn, dataset)` gives a batch.

    The batch comes pickled if `dataset` is None. GluonCV's loaders subclass this, and use its
    attributes.
    """

    def __init__(
        self,
        worker_pool: Any,
        batchify_fn: Any,
        batch_sampler: Any,
        pin_memory: bool = False,
        pin_device_id: int = 0,
        worker_fn: Any = None,
        prefetch: int = 0,
        dataset: Any = None,
        data_loader: Any = None,
        timeout: float | None = 120,
    ) -> None:
        self._worker_pool, self._worker_fn, self._batchify_fn = worker_pool, worker_fn, batchify_fn
        self._dataset, self._data_loader, self._timeout = dataset, data_loader, timeout
        self._pin_memory, self._pin_device_id = pin_memory, pin_device_id
        self._batch_sampler, self._iter = batch_sampler, iter(batch_sampler)
        self._data_buffer: dict[int, Any] = {}  # the batches that are under way, by number
        self._sent_idx = 0
        for _ in range(prefetch):
            self._push_next()

    def __iter__(self) -> Self:
        return self

    def __len__(self) -> int:
        return len(self._batch_sampler)

    def __next__(self) -> Any:
        self._push_next()
        if not self._data_buffer:
            raise StopIteration
        number = self._sent_idx - len(self._data_buffer)
        try:
            batch = self._fetch(self._data_buffer.pop(number))
        except multiprocessing.TimeoutError:
            raise WorkerTimeout(
                f"batch {number} did not come within {self._timeout} s; if loading is that slow, "
                "give the DataLoader a larger timeout"
            ) from None
        return _as_in_context(batch, cpu_pinned(self._pin_device_id)) if self._pin_memory else batch

    def next(self) -> Any:
        return next(self)

    def _push_next(self) -> None:
        if (indices := next(self._iter, None)) is not None:
            self._data_buffer[self._sent_idx] = self._submit(indices)
            self._sent_idx += 1

    def _submit(self, indices: Any) -> Any:
        task = (indices, self._batchify_fn, self._dataset)
        return self._worker_pool.apply_async(self._worker_fn, task)

    def _fetch(self, pending: Any) -> Any:
        answer = pending.get(self._timeout)
        return pickle.loads(answer) if self._dataset is None else answer


class Epoch(_MultiWorkerIter):
    """One loop over a `DataLoader`. It owns the workers, so they end if it fails or is dropped.

    After the last batch it passes them to `on_end`.
    """

    def __init__(
        self,
        workers: Workers,
        batch_sampler: Any,
        on_end: Callable[[Workers], None],
        **options: Any,
    ) -> None:
        self._on_end = on_end
        super().__init__(workers, None, batch_sampler, **options)

    def __next__(self) -> Any:
        if (workers := self._worker_pool) is None:
            raise StopIteration
        try:
            return super().__next__()
        except StopIteration:
            self._worker_pool = None
            self._on_end(workers)
            raise
        except BaseException:
            self._worker_pool = None
            workers.terminate()
            raise

    def _submit(self, indices: Any) -> Any:
        return self._worker_pool.submit(self._sent_idx, indices)

    def _fetch(self, pending: Any) -> Any:
        return self._worker_pool.fetch(pending, self._timeout)
