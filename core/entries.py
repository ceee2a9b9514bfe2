"""`Entries`: what a sparse array stores, in NumPy.

Both storage types are values under keys that rise. A row-sparse key is the number of a row, and its
value the whole row. A CSR key is `row * columns + column`, and its value one element. So one piece
of code copies, merges and scatters both, and row pointers exist only where users ask for them.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from addback.core import _native
from addback.core.errors import BadValue
from addback.core.spec import CSR, ROW_SPARSE, Spec
from addback.core.types import Array, DType, Shape


def key_form(shape: Shape, stype: str) -> tuple[int, Shape]:
    """How many keys there can be, and the shape of the value under one."""
    return (shape[0], shape[1:]) if stype == ROW_SPARSE else (math.prod(shape), ())


class Entries(NamedTuple):
    shape: Shape
    stype: str
    keys: Array
    values: Array

    @classmethod
    def none(cls, spec: Spec) -> Entries:
        values = np.empty((0, *key_form(spec.shape, spec.stype)[1]), spec.dtype)
        return cls(spec.shape, spec.stype, np.empty(0, np.int64), values)

    @classmethod
    def of_dense(cls, dense: Array, stype: str) -> Entries:
        """The rows, or the elements, that are not zero."""
        extent, each = key_form(dense.shape, stype)
        listed = dense.reshape(extent, *each)
        keys = np.flatnonzero(listed.any(tuple(range(1, listed.ndim))))
        return cls(dense.shape, stype, keys, listed[keys])

    @classmethod
    def of_rows(cls, shape: Shape, rows: Array, values: Array) -> Entries:
        """A row-sparse array from its parts, which are checked."""
        if rows.ndim != 1 or values.shape != rows.shape + shape[1:]:
            raise BadValue(
                f"data of shape {values.shape} and indices of shape {rows.shape} do not make "
                f"a row-sparse array of shape {shape}"
            )
        return cls(shape, ROW_SPARSE, whole_indices(rows, shape[0], "row"), values).checked()

    @classmethod
    def of_csr(cls, shape: Shape, pointers: Array, columns: Array, values: Array) -> Entries:
        """A CSR array from its parts, which are checked."""
        if values.ndim != 1 or columns.shape != values.shape or pointers.shape != (shape[0] + 1,):
            raise BadValue(
                f"data of shape {values.shape}, indices of shape {columns.shape} and indptr of "
                f"shape {pointers.shape} do not make a CSR array of shape {shape}"
            )
        pointers = whole_indices(pointers, len(values) + 1, "row pointer")
        counts = np.diff(pointers)
        if pointers[0] != 0 or pointers[-1] != len(values) or counts.min(initial=0) < 0:
            raise BadValue(f"the row pointers must go from 0 to {len(values)} without falling")
        starts = np.repeat(np.arange(shape[0]) * shape[1], counts)
        return cls(
            shape, CSR, starts + whole_indices(columns, shape[1], "column"), values
        ).checked()

    @classmethod
    def read(cls, stored: _native.Sparse, spec: Spec, writable: bool = False) -> Entries:
        """Views of a tensor's memory. They keep what they show if the tensor is resized."""
        if not spec.size:  # no step writes such a tensor
            return cls.none(spec)
        views = stored.views(spec.dtype, key_form(spec.shape, spec.stype)[1], writable)
        return cls(spec.shape, spec.stype, *views)

    def write(self, stored: _native.Sparse, spec: Spec) -> None:
        """Replace a tensor's entries. The values are cast to its dtype."""
        each = key_form(spec.shape, spec.stype)[1]
        stored.resize(len(self.keys) if spec.size else 0, math.prod(each) * spec.dtype.itemsize)
        if spec.size:
            keys, values = stored.views(spec.dtype, each, True)
            keys[:] = self.keys
            np.copyto(values, self.values.reshape(values.shape), casting="unsafe")

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def extent(self) -> int:
        return key_form(self.shape, self.stype)[0]

    def checked(self) -> Entries:
        """Itself, if its keys rise and are in range."""
        if len(faults := np.flatnonzero(self.keys[1:] <= self.keys[:-1])):
            before, after = self.keys[faults[0] :][:2].tolist()
            what, where = "row", ""
            if self.stype == CSR:
                what, where = "column", f" in row {after // self.shape[1]}"
                before, after = before % self.shape[1], after % self.shape[1]
            raise BadValue(
                f"{what} {after} follows {what} {before}{where}, "
                "but indices must be in rising order and unique"
            )
        whole_indices(self.keys[:: max(len(self.keys) - 1, 1)], self.extent, "position")
        return self

    def coordinates(self) -> tuple[Array, Array]:
        """The row and the column of each element of a CSR array."""
        return np.divmod(self.keys, max(self.shape[1], 1))

    def pointers(self) -> Array:
        """Where each row of a CSR array starts among its entries, and where the last ends."""
        return np.searchsorted(self.keys, np.arange(self.shape[0] + 1) * self.shape[1])

    def with_values(self, values: Array) -> Entries:
        return self._replace(values=values)

    def dense(self) -> Array:
        listed = np.zeros((self.extent, *self.values.shape[1:]), self.dtype)
        listed[self.keys] = self.values
        return listed.reshape(self.shape)

    def at(self, keys: Array) -> Array:
        """The value under each of `keys`, which are in range: zeros where there is none."""
        if len(self.keys) == self.extent:
            return self.values.take(keys, 0)
        places = np.searchsorted(self.keys, keys)
        is_stored = places < len(self.keys)
        is_stored[is_stored] = self.keys[places[is_stored]] == keys[is_stored]
        found = np.zeros(keys.shape + self.values.shape[1:], self.dtype)
        found[is_stored] = self.values[places[is_stored]]
        return found

    def on(self, keys: Array) -> Entries:
        """With exactly these keys."""
        return self if keys is self.keys else self._replace(keys=keys, values=self.at(keys))

    def stored_as(self, stype: str) -> Entries:
        """In either storage type, at the cost of the rows that have entries."""
        if stype == self.stype:
            return self
        if stype == CSR:
            rows, columns = np.nonzero(self.values)
            keys = self.keys[rows] * self.shape[1] + columns
            return Entries(self.shape, CSR, keys, self.values[rows, columns])
        rows, columns = self.coordinates()
        keys, places = np.unique(rows, return_inverse=True)
        values = np.zeros((len(keys), self.shape[1]), self.dtype)
        values[places, columns] = self.values
        return Entries(self.shape, ROW_SPARSE, keys, values)

    def __add__(self, other: Any) -> Entries:
        keys = union([self, other])
        return self._replace(keys=keys, values=self.on(keys).values + other.on(keys).values)


def union(parts: Sequence[Entries]) -> Array:
    """The keys that any of them has."""
    if len(parts) == 1:
        return parts[0].keys
    return distinct(np.sort(np.concatenate([x.keys for x in parts]), kind="stable"))  # merges runs


def distinct(rising: Array) -> Array:
    """Sorted keys without their repeats, in a fraction of the time that `np.unique` takes."""
    return rising[np.diff(rising, prepend=-1) > 0]


def on_entries(function: Callable[..., Any], operands: Sequence[Entries | Array]) -> list[Entries]:
    """The results of an elementwise function wherever one of the sparse operands has an entry."""
    sparse = [x for x in operands if isinstance(x, Entries)]
    model, keys = sparse[0], union(sparse)

    def values(x: Entries | Array) -> Array:
        if isinstance(x, Entries):
            return x.on(keys).values
        spread = np.broadcast_to(x, model.shape)
        return spread[np.divmod(keys, model.shape[1]) if model.stype == CSR else keys]

    results = function(*map(values, operands))
    listed = results if isinstance(results, list | tuple) else [results]
    return [model._replace(keys=keys, values=np.asarray(result)) for result in listed]


def whole_indices(indices: Array, size: int, what: str) -> Array:
    """As int64, if each is a whole number from 0 to below `size`."""
    if indices.size:
        low, high = indices.min().item(), indices.max().item()
        if not 0 <= low <= high < size:
            stray = low if high < size else high
            raise BadValue(f"{what} {stray} is out of the range from 0 to {size - 1}")
    whole = indices.astype(np.int64, copy=False)
    if indices.dtype.kind == "f" and (whole != indices).any():
        raise BadValue(f"{what} {indices[whole != indices][0]} is no whole number")
    return whole
