"""`mx.engine`: calls are synchronous, so the size of a bulk of them changes nothing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from addback.core.missing import explain_missing

__all__ = ["bulk", "set_bulk_size"]

_bulk_size = 0


def set_bulk_size(size: int) -> int:
    """Set the size, and return what it was."""
    global _bulk_size
    before, _bulk_size = _bulk_size, size
    return before


@contextmanager
def bulk(size: int) -> Iterator[None]:
    """Set the size inside the block."""
    before = set_bulk_size(size)
    try:
        yield
    finally:
        set_bulk_size(before)


explain_missing(globals())
