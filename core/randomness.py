"""The process's stream of random numbers."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from addback.core.forking import fork_safe

_generator: np.random.Generator | None = None


class _Own(threading.local):
    generator: np.random.Generator | None = None


_own = _Own()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Inside the block this thread draws from a stream of its own, which `seed` repeats."""
    before, _own.generator = _own.generator, np.random.default_rng(seed)
    try:
        yield
    finally:
        _own.generator = before


def generator() -> np.random.Generator:
    global _generator
    if _own.generator is not None:
        return _own.generator
    if _generator is None:  # importing numpy.random is a fifth of NumPy's own import time
        _generator = _stream(None)
    return _generator


def reseed(seed: int) -> None:
    global _generator
    _generator = _stream(seed % 2**64)


def _stream(seed: int | None) -> np.random.Generator:
    stream = np.random.default_rng(seed)
    fork_safe(stream.bit_generator.lock)
    return stream
