"""Threads that work ahead of an iterator."""

from __future__ import annotations

import os
import weakref
from collections import deque
from collections.abc import Callable
from typing import Any

from addback.core.errors import MXNetError


class Background:
    """A queue of calls, whose results and errors come back in order.

    The threads end when this is collected, so a call must not refer to the queue's owner.
    """

    def __init__(self, threads: int) -> None:
        from concurrent.futures import ThreadPoolExecutor  # slow to import

        self._pool = ThreadPoolExecutor(threads, "addback-io")
        self._pending: deque[Any] = deque()
        self._pid: int | None = None
        weakref.finalize(self, self._pool.shutdown, wait=False, cancel_futures=True)

    def __len__(self) -> int:
        return len(self._pending)

    def submit(self, function: Callable[..., Any], *args: Any) -> None:
        self._check_process()
        self._pid = os.getpid()
        self._pending.append(self._pool.submit(function, *args))

    def take(self) -> Any:
        self._check_process()
        return self._pending.popleft().result()

    def clear(self) -> None:
        """Drop every call, and wait for those that are running."""
        self._check_process()
        for running in [future for future in self._pending if not future.cancel()]:
            running.exception()
        self._pending.clear()

    def _check_process(self) -> None:
        if self._pid not in (None, os.getpid()):
            raise MXNetError("this iterator's threads did not survive a fork; make a new iterator")
