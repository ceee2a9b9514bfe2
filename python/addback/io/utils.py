"""`mx.io.utils`: the helpers that iterators written for MXNet call."""

from __future__ import annotations

from typing import Any

from addback.core.errors import BadValue
from addback.io.sources import Named, named_arrays, reordered
from addback.ndarray.array import NDArray


def _init_data(data: Any, allow_empty: bool, default_name: str) -> Named:
    """`data` as pairs of a name and an array."""
    if not (named := named_arrays(data, default_name)) and not allow_empty:
        raise BadValue(f"{default_name} holds no arrays")
    return named


def _has_instance(data: Named, dtype: type) -> bool:
    return any(isinstance(values, dtype) for _, values in data)


def _getdata_by_idx(data: Named, idx: Any) -> Named:
    """The arrays with their rows in the order `idx`."""
    rows = idx.asnumpy().astype(int) if isinstance(idx, NDArray) else idx
    return [(name, reordered(values, rows)) for name, values in data]
