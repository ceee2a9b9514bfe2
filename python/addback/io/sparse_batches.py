"""Rows of a sparse table as a batch, at the cost of what those rows store."""

from __future__ import annotations

import numpy as np

from addback._formats.libsvm import Features
from addback.core.entries import Entries
from addback.core.spec import CSR
from addback.core.types import Array
from addback.ndarray.array import NDArray
from addback.ndarray.creation import from_numpy


def rows_of_array(table: NDArray, rows: Array) -> NDArray:
    """CSR rows stay CSR. Those of a row-sparse array are dense."""
    entries = table._entries()
    if entries.stype != CSR:
        return from_numpy(entries.at(rows))
    width = entries.shape[1]
    starts, ends = np.searchsorted(entries.keys, [rows * width, (rows + 1) * width])
    places = _places(starts, ends)
    keys = entries.keys[places] + np.repeat((np.arange(len(rows)) - rows) * width, ends - starts)
    return NDArray._of_entries(Entries((len(rows), width), CSR, keys, entries.values[places]))


def rows_of_file(table: Features, rows: Array) -> NDArray:
    starts, ends = table.pointers[rows], table.pointers[rows + 1]
    places = _places(starts, ends)
    keys = np.repeat(np.arange(len(rows)) * table.width, ends - starts)
    keys += table.columns[places]
    return NDArray._of_entries(Entries((len(rows), table.width), CSR, keys, table.values[places]))


def _places(starts: Array, ends: Array) -> Array | slice:
    """The ranges, one after another."""
    if (starts[1:] == ends[:-1]).all():
        return slice(starts[0], ends[-1])
    counts = ends - starts
    places: Array = np.repeat(ends - counts.cumsum(), counts) + np.arange(counts.sum())
    return places
