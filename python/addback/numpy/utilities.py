"""The functions of `mx.np` that compute no array: reading text, printing, and comparing memory."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy import finfo, set_printoptions

from addback.core import _native
from addback.core.context import Context
from addback.core.errors import BadType
from addback.core.types import Array
from addback.ndarray.array import NDArray
from addback.ndarray.selection import located
from addback.numpy.arrays import ndarray
from addback.numpy.fallback import call_numpy

__all__ = ["finfo", "genfromtxt", "may_share_memory", "set_printoptions", "shares_memory"]


def genfromtxt(*args: Any, ctx: Context | None = None, **kwargs: Any) -> ndarray:
    """`numpy.genfromtxt`, with its default of float64. Text is UTF-8, with or without a BOM."""
    options = {"encoding": "utf-8-sig", **kwargs}
    table: ndarray = call_numpy("genfromtxt", np.genfromtxt, args, options)
    return table._placed(ctx)


def may_share_memory(a: ndarray, b: ndarray, max_work: Any = None) -> bool:
    """Whether the ranges of memory in which two arrays lie overlap."""
    for x in (a, b):
        if not isinstance(x, NDArray):
            raise BadType(f"only arrays have memory to share, not a {type(x).__name__}")
    return bool(a.size and b.size and np.may_share_memory(a._stored(), b._stored()))


def shares_memory(a: ndarray, b: ndarray, max_work: Any = None) -> bool:
    """Whether two arrays have an element in common. A slice with gaps is a copy, so it has none."""
    if not may_share_memory(a, b):
        return False
    is_gapless = a._has_strides() and b._has_strides()
    return is_gapless or bool(np.isin(_addresses(a), _addresses(b)).any())


def _addresses(x: ndarray) -> Array:
    offsets: Any = np.arange(x.size) if x._has_strides() else located(x, (...,))[1][0]
    addresses: Array = _native.address(x) + offsets * x.dtype.itemsize
    return addresses
