"""A table of what is slow to work out again, for hot paths."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TypeVar

T = TypeVar("T")


class Memo(dict[Hashable, T]):
    """It is emptied when it is full, so a hit costs no more than that of a dict."""

    def __init__(self, capacity: int = 4096) -> None:
        self._capacity = capacity

    def keep(self, key: Hashable, value: T) -> T:
        if len(self) >= self._capacity:
            self.clear()
        self[key] = value
        return value
