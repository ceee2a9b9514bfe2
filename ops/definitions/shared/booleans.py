"""Arithmetic on booleans."""

from __future__ import annotations

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array


def as_number(array: Array) -> Array:
    """Booleans as 0 and 1, because NumPy refuses most arithmetic on them."""
    return array.astype(np.int8) if array.dtype.kind == "b" else array


def as_booleans(numbers: Array) -> Array:
    """The result of arithmetic on booleans, of which a cast would turn all but 0 into 1."""
    if ((numbers != 0) & (numbers != 1)).any():
        raise MXNetError("a result is not 0 or 1, so bool cannot hold it; cast the array first")
    return numbers.astype(bool)
