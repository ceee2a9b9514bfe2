"""Lengths and class numbers, which arrive in arrays of any dtype."""

from __future__ import annotations

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array


def whole_numbers(name: str, values: Array, least: int, most: int) -> Array:
    """`values` rounded towards zero, as int64. Any that is NaN or out of range is refused."""
    whole = np.trunc(values.astype(np.float64))
    outside = ~((whole >= least) & (whole <= most))
    if outside.any():
        stray = float(values[outside][0])
        raise MXNetError(f"{name} holds {stray:.8g}, expected from {least} to {most}")
    return np.asarray(whole, np.int64)
