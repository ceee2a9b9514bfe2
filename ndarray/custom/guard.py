"""Keeping a user's backward from reading values that its forward never saw."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from addback.core import _native
from addback.core.errors import MXNetError, blame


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


@contextmanager
def raising_as_mxnet() -> Iterator[None]:
    """An error of a user's operator keeps its class, and is an `MXNetError` too, as in MXNet."""
    try:
        yield
    except (MXNetError, MemoryError):
        raise
    except Exception as error:
        kind = type(error)
        both: Exception = kind.__new__(type(kind.__name__, (MXNetError, kind), {}), *error.args)
        both.args = error.args
        vars(both).update(vars(error))
        raise both from error
