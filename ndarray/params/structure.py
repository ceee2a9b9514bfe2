"""The structure of a `.params` file, checked from end to end before any array is allocated."""

from __future__ import annotations

import math
import os
import struct
from collections import Counter
from typing import BinaryIO, NamedTuple

import numpy as np

from addback.core.errors import MXNetError, blame
from addback.core.files import refuse_lfs_pointer
from addback.core.types import DTYPES, FLOAT32, MAX_RANK, DType, Shape, check_shape

FILE_MAGIC = 0x112
V1, V2, V3 = 0xF993FAC8, 0xF993FAC9, 0xF993FACA  # V3 has scalars and empty arrays
DENSE, ROW_SPARSE, CSR = range(3)  # each is also its number of index arrays
BFLOAT16: DType = np.dtype("uint16")  # the upper half of a float32

_STORED_DTYPES = {**dict(enumerate(DTYPES)), 12: BFLOAT16}


class Block(NamedTuple):
    """Elements that lie in the file."""

    offset: int
    shape: Shape
    dtype: DType

    @property
    def loaded_dtype(self) -> DType:
        return FLOAT32 if self.dtype == BFLOAT16 else self.dtype


class StoredArray(NamedTuple):
    shape: Shape
    data: Block
    indices: tuple[Block, ...] = ()  # row-sparse: rows; CSR: row pointers and columns


_NO_ARRAY = StoredArray((0,), Block(0, (0,), FLOAT32))


class _Cursor:
    """Moves through a file, and never past its end."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.size = file.seek(0, os.SEEK_END)
        file.seek(0)

    def require(self, count: int, what: str) -> None:
        left = self.size - self.file.tell()
        if count > left:
            raise MXNetError(f"the file is truncated: {count} bytes needed for {what}, {left} left")

    def read(self, count: int, what: str) -> bytes:
        self.require(count, what)
        return self.file.read(count)

    def numbers(self, codes: str, what: str) -> tuple[int, ...]:
        return struct.unpack(f"<{codes}", self.read(struct.calcsize(f"<{codes}"), what))

    def sizes(self, rank: int, code: str) -> Shape:
        if not 0 <= rank <= MAX_RANK:
            raise MXNetError(f"the header is damaged: it gives a rank of {rank}")
        return self.numbers(f"{rank}{code}", "a shape")

    def shape(self) -> Shape:
        return self.sizes(self.numbers("i", "a shape")[0], "q")

    def dtype(self) -> DType:
        (code,) = self.numbers("i", "a dtype")
        if code not in _STORED_DTYPES:
            raise MXNetError(f"unknown dtype code {code}")
        return _STORED_DTYPES[code]

    def block(self, dtype: DType, shape: Shape) -> Block:
        check_shape(shape)
        offset, count = self.file.tell(), math.prod(shape) * dtype.itemsize
        self.require(count, f"shape {shape}")
        self.file.seek(offset + count)
        return Block(offset, shape, dtype)


def scan(file: BinaryIO) -> tuple[list[StoredArray], list[str]]:
    """Where each array lies, and the names, of which a list has none."""
    cursor = _Cursor(file)
    start = file.read(64)
    refuse_lfs_pointer(start)
    if not struct.pack("<Q", FILE_MAGIC).startswith(start[:8]):
        raise MXNetError(f"not an MXNet .params file: it starts with {start[:16]!r}")
    file.seek(0)
    _, _, count = cursor.numbers("3Q", "the header")
    cursor.require(4 * count, f"{count} arrays")
    entries = []
    for index in range(count):
        with blame(f"array {index}"):
            entries.append(_entry(cursor))
    return entries, _names(cursor, count)


def scan_one(file: BinaryIO) -> StoredArray:
    """Where the array lies in a file that has neither header nor names."""
    return _entry(_Cursor(file))


def _entry(cursor: _Cursor) -> StoredArray:
    (magic,) = cursor.numbers("I", "an array")
    (storage,) = cursor.numbers("i", "a storage type") if magic in (V2, V3) else (DENSE,)
    if storage not in (DENSE, ROW_SPARSE, CSR):
        raise MXNetError(f"unknown storage type {storage}")
    stored_shape = None if storage == DENSE else cursor.shape()
    if magic in (V1, V2, V3):
        (rank,) = cursor.numbers("i", "a shape")
    else:
        rank = magic
    if rank == (-1 if magic == V3 else 0):
        return _NO_ARRAY
    shape = cursor.sizes(rank, "q" if magic in (V1, V2, V3) else "I")
    check_shape(shape)
    cursor.numbers("2i", "a place")  # arrays saved on a GPU load all the same
    dtype = cursor.dtype()
    headers = [(cursor.dtype(), cursor.shape()) for _ in range(storage)]
    data = cursor.block(dtype, shape if stored_shape is None else stored_shape)
    entry = StoredArray(shape, data, tuple(cursor.block(*header) for header in headers))
    if entry.indices:
        _check_sparse(entry)
    return entry


def _check_sparse(entry: StoredArray) -> None:
    shape, data, indices = entry
    if any(index.dtype.kind != "i" or len(index.shape) != 1 for index in indices):
        raise MXNetError("the indices of a sparse array are not vectors of integers")
    if len(indices) == ROW_SPARSE:
        fits = shape != () and data.shape == indices[0].shape + shape[1:]
    else:
        fits = len(shape) == 2 and data.shape == indices[1].shape
        fits = fits and (data.shape == (0,) or indices[0].shape == (shape[0] + 1,))
    if not fits:
        raise MXNetError(f"the stored parts of a sparse array do not fit its shape {shape}")


def _names(cursor: _Cursor, arrays: int) -> list[str]:
    (count,) = cursor.numbers("Q", "the names")
    if count not in (0, arrays):
        raise MXNetError(f"the file is damaged: it has {count} names for {arrays} arrays")
    try:
        names = [
            cursor.read(cursor.numbers("Q", "a name")[0], "a name").decode() for _ in range(count)
        ]
    except UnicodeDecodeError as error:
        raise MXNetError(f"the name {error.object[:80]!r} is not UTF-8") from None
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise MXNetError(f"several arrays are named {repeated[0]!r}")
    return names
