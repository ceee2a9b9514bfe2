"""Shapes and dtypes, and their limits."""

from __future__ import annotations

import math
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from addback.core.errors import MXNetError

Shape: TypeAlias = tuple[int, ...]
DType: TypeAlias = np.dtype[Any]
Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

FLOAT16: DType = np.dtype("float16")
FLOAT32: DType = np.dtype("float32")
FLOAT64: DType = np.dtype("float64")

# In the order of MXNet's type codes, which files and the `__dtype__` attribute use.
DTYPES: tuple[DType, ...] = tuple(
    np.dtype(name)
    for name in ("float32", "float64", "float16", "uint8", "int32", "int8", "int64", "bool")
)

MAX_RANK = 32
MAX_ELEMENTS = 2**48


def as_dtype(value: Any) -> DType:
    """A supported dtype from any of its spellings; None means float32."""
    try:
        dtype: DType = FLOAT32 if value is None else np.dtype(value)
    except (TypeError, ValueError, SyntaxError):
        raise MXNetError(f"{value!r} is not a dtype") from None
    if dtype not in DTYPES:
        raise MXNetError(f"dtype {dtype} is not supported; use {', '.join(map(str, DTYPES))}")
    return dtype


def as_writable(array: Array) -> Array:
    """The same memory without NumPy's read-only flag."""
    interface = array.__array_interface__
    interface["data"] = interface["data"][0], False
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))


def check_shape(shape: Shape) -> None:
    if len(shape) > MAX_RANK:
        raise MXNetError(f"a shape of rank {len(shape)} exceeds the limit of {MAX_RANK}")
    if shape and min(shape) < 0:
        raise MXNetError(f"shape {shape} has a negative size")
    if math.prod(filter(None, shape)) > MAX_ELEMENTS:
        raise MXNetError(f"shape {shape} exceeds the limit of 2**48 elements")
