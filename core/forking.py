"""Locks that survive a fork. The child has only the forking thread, so no other would free them."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, Generic, TypeVar
from weakref import WeakSet

T = TypeVar("T")

_LOCKS: WeakSet[Any] = WeakSet()


def fork_safe(lock: T) -> T:
    """`lock`, which a forked child finds free if another thread held it."""
    _LOCKS.add(lock)
    return lock


def _free_abandoned_locks() -> None:
    for lock in _LOCKS:
        if lock.acquire(blocking=False):  # also an RLock that this thread holds and will release
            lock.release()
        else:
            lock._at_fork_reinit()


os.register_at_fork(after_in_child=_free_abandoned_locks)


class cached_property(Generic[T]):
    """Like that of `functools`, which before Python 3.12 takes one lock for all instances."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value
