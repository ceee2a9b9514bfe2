"""Keeping a user's backward from reading values that its forward never saw."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from addback.core import _native
from addback.core.errors import blame


@contextmanager
def reading_as_of(moment: int, name: str) -> Iterator[None]:
    """Inside, reading an array that was overwritten since `moment` raises, however it is reached.

    `moment` is `_native.next_moment()`, taken after forward.
    """
    before = _native.guard_reads(moment)
    try:
        with blame(name):
            yield
    finally:
        _native.guard_reads(before)
