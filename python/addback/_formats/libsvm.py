"""LibSVM files: on each line `label index:value index:value ...`."""

from __future__ import annotations

import codecs
import reprlib
from typing import NamedTuple

import numpy as np

from addback.core import _native
from addback.core.errors import BadValue, MXNetError
from addback.core.exact import exact_dtype
from addback.core.files import FilePath, reading, refuse_lfs_pointer
from addback.core.types import FLOAT32, FLOAT64, Array, DType

BLOCK_BYTES = 1 << 18  # of text that is parsed at a time
_COMPRESSED = {b"\x1f\x8b": "gunzip", b"BZh": "bunzip2", b"\xfd7zXZ": "unxz", b"PK\3\4": "unzip"}
_FAULTS = {
    "label": "{word} is no label; a line is `label index:value ...`, and a header must be removed",
    "no label": "it starts with {word} and not with a label; `label:weight` is not supported",
    "label count": "the labels are {word}, but label_shape asks for {labels} on every line; "
    "give sets of labels as the index:value pairs of label_libsvm",
    "feature": "{word} is not index:value, a whole number and a number with a decimal point if any",
    "negative": "the index of {word} is negative",
    "range": "the index of {word} is out of the range from 0 to {last} that {shape} allows; "
    "if the file counts from 1, make {shape} larger by 1",
    "order": "the index of {word} is out of order; indices must rise along a line, and not repeat",
    "inexact": "{word} has an integer that float64 would round; number ids below 2**53",
}


class Features(NamedTuple):
    """A CSR table that, unlike an array, may have 2**63 elements and more."""

    width: int
    pointers: Array
    columns: Array
    values: Array


class Examples(NamedTuple):
    features: Features
    labels: Array  # a row for each example


def read_libsvm(
    path: FilePath, width: int, shape_name: str, label_count: int | None, dtype: DType | None
) -> Examples:
    """Errors call `width` by `shape_name`. Without `label_count`, labels are read and dropped."""
    column_dtype = np.dtype(np.int32 if width <= 2**31 else np.int64)
    # These grow in place, where joining blocks would need the memory twice.
    counts, columns, labels, values = bytearray(8), bytearray(), bytearray(), _Values(dtype)
    lines = 0
    with reading(path) as file:
        while text := file.read(BLOCK_BYTES) + file.readline():
            if not lines:
                _refuse_other_formats(text := text.removeprefix(codecs.BOM_UTF8))
            read, fault, word, *parts = _native.parse_libsvm(text, width, label_count or 0)
            lines += read
            if fault:
                shown = reprlib.repr(word.decode(errors="replace"))
                facts = {"labels": label_count, "last": width - 1, "shape": shape_name}
                raise MXNetError(f"line {lines + 1}: {_FAULTS[fault].format(word=shown, **facts)}")
            counts += parts[0]
            columns += np.frombuffer(parts[1], np.int64).astype(column_dtype).data
            values.extend(np.frombuffer(parts[2]))
            labels += parts[3]
        pointers, indices = np.frombuffer(counts, np.int64), np.frombuffer(columns, column_dtype)
        if len(pointers) == 1:
            raise MXNetError("the file is empty")
        table = np.frombuffer(labels).reshape(len(pointers) - 1, label_count or 0)
        return Examples(
            Features(width, pointers.cumsum(out=pointers), indices, values.finished(indices)),
            table.astype(exact_dtype(table, dtype), copy=False),
        )


class _Values:
    """Collects values as `wanted`, or as float32, and apart the whole numbers that this rounds."""

    def __init__(self, wanted: DType | None) -> None:
        self._wanted, self._dtype = wanted, FLOAT32 if wanted is None else wanted
        self._narrow, self._places, self._exact = bytearray(), bytearray(), bytearray()

    def extend(self, values: Array) -> None:
        if self._dtype.kind == "i":
            exact_dtype(values, self._dtype)
        with np.errstate(over="ignore"):
            narrow = values.astype(self._dtype)
        large = np.flatnonzero(abs(values) > 2**24)
        rounded = large[(narrow[large] != values[large]) & (abs(values[large]) <= 2.0**64)]
        self._places += (rounded + len(self._narrow) // self._dtype.itemsize).data
        self._exact += values[rounded].data
        self._narrow += narrow.data

    def finished(self, columns: Array) -> Array:
        """In float64 if a column of whole numbers, which are ids, has one that was rounded."""
        values: Array = np.frombuffer(self._narrow, self._dtype)
        places, exact = np.frombuffer(self._places, np.int64), np.frombuffer(self._exact)
        if not len(places):
            return values
        with np.errstate(invalid="ignore"):
            measured = np.union1d(columns[values % 1 > 0], columns[places[exact % 1 > 0]])
        if not (ids := exact[~np.isin(columns[places], measured)]).size:
            return values
        if self._wanted is not None:
            raise BadValue(
                f"{self._wanted} cannot hold {int(ids[0])}; leave out dtype, or give a wider one"
            )
        values = values.astype(FLOAT64)
        values[places] = exact
        return values


def _refuse_other_formats(start: bytes) -> None:
    refuse_lfs_pointer(start)
    for magic, program in _COMPRESSED.items():
        if start.startswith(magic):
            raise MXNetError(f"the file is compressed; run `{program}` on it")
    if b"\0" in start[:64]:
        raise MXNetError("the file is not UTF-8 text, so save it as that")
