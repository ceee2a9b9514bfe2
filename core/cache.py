"""Caches that share one budget of memory. What was used least recently goes first."""

from __future__ import annotations

import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from addback.core.forking import fork_safe

T = TypeVar("T")

BUDGET = 256 << 20  # bytes


class Cache:
    """A hit takes no lock: each of its two operations is atomic under the GIL."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[Any, _Charge]] = {}

    def get(self, key: Hashable, make: Callable[[], T], weigh: Callable[[T], int]) -> T:
        """The value for `key`. On a miss it is made, and `weigh` tells the bytes that it holds."""
        value: T
        try:
            value, charge = self._entries[key]
            _LEDGER.charges.move_to_end(charge)
        except KeyError:
            pass
        else:
            return value
        value = make()
        charge = _Charge(self, key, weigh(value))
        with _LEDGER.lock:
            self._entries[key] = value, charge
            _LEDGER.add(charge)
        return value


class _Charge:
    """One entry's share of the budget. It keeps neither the cache nor the value alive."""

    def __init__(self, cache: Cache, key: Hashable, nbytes: int) -> None:
        self.cache, self.key, self.nbytes = weakref.ref(cache), key, nbytes


class _Ledger:
    def __init__(self) -> None:
        self.charges: OrderedDict[_Charge, None] = OrderedDict()  # least recently used first
        self.nbytes = 0
        # Reentrant, since dropping a value may run a user's code.
        self.lock = fork_safe(threading.RLock())

    def add(self, charge: _Charge) -> None:
        self.charges[charge] = None
        self.nbytes += charge.nbytes
        while self.nbytes > BUDGET and len(self.charges) > 1:
            self.evict()

    def evict(self) -> None:
        charge, _ = self.charges.popitem(last=False)
        self.nbytes -= charge.nbytes
        if cache := charge.cache():
            cache._entries.pop(charge.key, None)


_LEDGER = _Ledger()


def clear_caches() -> None:
    with _LEDGER.lock:
        while _LEDGER.charges:
            _LEDGER.evict()
