"""The arrays that `NDArrayIter` is given: their names, their dtypes and their rows."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from addback.core.errors import BadValue, blame
from addback.core.exact import exact_dtype, unrounded
from addback.core.types import FLOAT32, Array
from addback.io.sparse_batches import rows_of_array
from addback.ndarray.array import NDArray
from addback.ndarray.creation import array, from_numpy
from addback.ndarray.sparse_creation import is_scipy_sparse

Named = list[tuple[str, Any]]

_SCANNED = 1 << 20  # elements at a time


class Stored:
    """A dataset of h5py's, or one like it, which is read a batch at a time."""

    def __init__(self, dataset: Any) -> None:
        self._dataset, self._rows = dataset, np.arange(dataset.shape[0])
        needed = {FLOAT32}
        if not np.can_cast(dataset.dtype, FLOAT32):
            step = _SCANNED // (math.prod(dataset.shape[1:]) or 1) + 1
            starts = range(0, len(self), step)
            needed |= {exact_dtype(np.asarray(dataset[at : at + step])) for at in starts}
        self.dtype = max(needed, key=lambda dtype: (dtype.kind == "i", dtype.itemsize)).type

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *self._dataset.shape[1:])

    def __len__(self) -> int:
        return len(self._rows)

    def reordered(self, rows: Array) -> Stored:
        view = copy.copy(self)
        view._rows = self._rows[rows]
        return view

    def read(self, rows: slice) -> NDArray:
        rising, places = np.unique(self._rows[rows], return_inverse=True)  # as h5py needs them
        is_run = len(rising) and rising[-1] - rising[0] < len(rising)
        values = np.asarray(self._dataset[slice(rising[0], rising[-1] + 1) if is_run else rising])
        if self.dtype is np.int64:
            exact_dtype(values, np.dtype(np.int64))  # refuses fractions among such ids
        return from_numpy(values[places].astype(self.dtype, copy=False))


def named_arrays(source: Any, name: str) -> Named:
    """An array, a list or a dict of them, or None, as pairs with MXNet's names."""
    if source is None:
        return []
    if not isinstance(source, list | tuple | Mapping):
        source = [source]
    if isinstance(source, Mapping):
        pairs = sorted(source.items())
    elif len(source) == 1:
        pairs = [(name, source[0])]
    else:
        pairs = [(f"_{i}_{name}", values) for i, values in enumerate(source)]
    named = []
    for key, values in pairs:
        with blame(key):
            values = _converted(values)
            if not values.shape:
                raise BadValue("expected an array of examples, got a single number")
        named.append((key, values))
    return named


def reordered(source: Any, rows: Array) -> Any:
    """A source of these rows."""
    if isinstance(source := _converted(source), Stored):
        return source.reordered(rows)
    if source._spec.is_sparse:
        return rows_of_array(source, np.asarray(rows))
    return from_numpy(source._elements()[rows])


def sliced(source: Any, rows: slice) -> NDArray:
    """A copy of a run of rows."""
    if isinstance(source, Stored):
        return source.read(rows)
    if not isinstance(source, NDArray):  # one that a script has put in the iterator's place
        return array(_converted(source[rows]))
    if source._spec.is_sparse:
        return rows_of_array(source, np.arange(*rows.indices(len(source))))
    return from_numpy(source._elements()[rows].copy())


def _converted(source: Any) -> Any:
    if isinstance(source, NDArray):
        return source if source._spec.is_sparse else source._plain()
    if isinstance(source, Stored):
        return source
    if is_scipy_sparse(source):
        return array(source)
    if hasattr(source, "chunks") and hasattr(source, "dtype") and source.shape:
        return Stored(source)
    try:
        values = unrounded(source)
        dtype = exact_dtype(values) if values.dtype.kind in "iufO" else None
    except BadValue:
        raise
    except (TypeError, ValueError):
        return array(source)  # which says why these are no numbers
    return array(values, dtype=dtype)
