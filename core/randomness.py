"""The process's stream of random numbers."""

from __future__ import annotations

import numpy as np

_generator: np.random.Generator | None = None


def generator() -> np.random.Generator:
    global _generator
    if _generator is None:  # importing numpy.random is a fifth of NumPy's own import time
        _generator = np.random.default_rng()
    return _generator


def reseed(seed: int) -> None:
    global _generator
    _generator = np.random.default_rng(seed % 2**64)
