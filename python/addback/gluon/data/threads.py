"""Worker threads that load batches."""

from __future__ import annotations

import os
import weakref
from collections.abc import Sequence
from multiprocessing.pool import AsyncResult, ThreadPool
from typing import Any

from addback.core import randomness, settings
from addback.core.errors import MXNetError
from addback.gluon.data.processes import Load


class Threads:
    """Used as `Processes` is. Once this object ends, each thread only finishes its batch."""

    def __init__(self, load: Load, count: int) -> None:
        self._load, self._pool, self._owner = load, ThreadPool(count), os.getpid()
        self._seed = 0
        self.terminate = weakref.finalize(self, self._pool.terminate)

    def is_usable(self) -> bool:
        return self.terminate.alive and self._owner == os.getpid()

    def submit(self, number: int, indices: Sequence[Any]) -> AsyncResult[Any]:
        if number == 0:
            self._seed = int(randomness.generator().integers(1 << 62))
        task = (self._load, indices, self._seed + number, settings.current.settings)
        return self._pool.apply_async(_run, task)

    def fetch(self, pending: AsyncResult[Any], timeout: float | None) -> Any:
        return pending.get(timeout)


def _run(load: Load, indices: Sequence[Any], seed: int, callers: settings.Settings) -> Any:
    try:
        with randomness.seeded(seed), settings.changed(**callers._asdict()):
            return load(indices)
    except SystemExit as error:  # the pool would lose the thread and never answer
        raise MXNetError(f"a DataLoader worker called sys.exit({error.code!r})") from error
