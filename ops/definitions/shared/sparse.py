"""What the sparse references of several operators share."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from addback.core.entries import Entries
from addback.core.spec import CSR, ROW_SPARSE
from addback.core.types import Array
from addback.ops.definitions.shared.positions import sum_rows


def rows_at(table: Entries | Array, rows: Array) -> Array:
    """Rows of a dense or a row-sparse table."""
    return table.at(rows) if isinstance(table, Entries) else table[rows]


def mapped(function: Callable[[Array], Array], data: Entries | Array) -> Entries | Array:
    """For an elementwise function that keeps zero."""
    return data.with_values(function(data.values)) if isinstance(data, Entries) else function(data)


def summed_by_row(rows: Array, values: Array, count: int) -> Entries:
    """A row-sparse array of `count` rows, of which row i sums the values whose `rows` is i."""
    patch = sum_rows(values, rows, count)
    return Entries(patch.shape, ROW_SPARSE, patch.key[0].astype(np.int64), patch.values)


def sparse_sum(data: Entries, axes: tuple[int, ...]) -> Entries | Array:
    """The sum along `axes`, which are kept, in the dtype of the values."""
    kept = tuple(1 if axis in axes else size for axis, size in enumerate(data.shape))
    if data.stype == ROW_SPARSE:
        sums = data.values.sum(axes, keepdims=True)
        return sums if 0 in axes else Entries(kept, ROW_SPARSE, data.keys, sums)
    if not axes:
        return data
    if len(axes) == 2:
        return np.reshape(data.values.sum(), kept)
    sums = np.zeros(math.prod(kept), data.dtype)
    np.add.at(sums, data.coordinates()[1 - axes[0]], data.values)
    return sums.reshape(kept)


def csr_rows(data: Entries, rows: Array) -> Entries:
    """These rows of a CSR matrix, in any order and any number of times."""
    columns = data.shape[1]
    starts, ends = (np.searchsorted(data.keys, (rows + past) * columns) for past in (0, 1))
    counts = ends - starts
    places = np.arange(counts.sum()) + np.repeat(starts - (np.cumsum(counts) - counts), counts)
    shifts = np.repeat((np.arange(len(rows)) - rows) * columns, counts)
    return Entries((len(rows), columns), CSR, data.keys[places] + shifts, data.values[places])


def transposed(matrix: Entries) -> Entries:
    rows, columns = matrix.coordinates()
    order = np.argsort(columns, kind="stable")
    keys = (columns * matrix.shape[0] + rows)[order]
    return Entries(matrix.shape[::-1], CSR, keys, matrix.values[order])


def csr_product(matrix: Entries, table: Entries | Array, flips: bool) -> Entries:
    """matrix @ table, or with `flips` matrix.T @ table, as the rows that have a term."""
    targets, sources = matrix.coordinates()[:: -1 if flips else 1]
    weights = matrix.values
    if isinstance(table, Entries):
        table = table.stored_as(ROW_SPARSE)
        is_met = np.isin(sources, table.keys)
        targets, sources, weights = targets[is_met], sources[is_met], weights[is_met]
    # In pieces, since the terms are larger than either operand.
    piece, count = max(2**22 // max(math.prod(table.shape[1:]), 1), 1), matrix.shape[flips]
    parts = []
    for start in range(0, max(len(weights), 1), piece):
        some = slice(start, start + piece)
        terms = (rows_at(table, sources[some]).T * weights[some]).T
        parts.append(summed_by_row(targets[some], terms, count))
    keys, values = (np.concatenate(side) for side in zip(*((x.keys, x.values) for x in parts)))
    return summed_by_row(keys, values, count)
