"""The one error that addback raises for bad input."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager


class MXNetError(RuntimeError):
    """Bad input, a damaged file, or a request that addback refuses."""

    __module__ = "addback"


@contextmanager
def blame(culprit: str) -> Iterator[None]:
    """Put `culprit` (an operator, node or file) in front of errors raised inside."""
    try:
        yield
    except MXNetError as error:
        error.args = (f"{culprit}: {error}",)
        raise


class OutOfMemory(MXNetError, MemoryError):
    """An allocation failed."""
