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
        raise MXNetError(f"{name} holds {values[outside][0]}, expected from {least} to {most}")
    return np.asarray(whole, np.int64)
