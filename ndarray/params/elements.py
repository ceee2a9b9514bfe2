"""Reading the elements of a `.params` entry."""

from __future__ import annotations

from io import BufferedIOBase
from typing import BinaryIO, TypeVar, cast

import numpy as np

from addback.core.entries import Entries
from addback.core.errors import MXNetError
from addback.core.spec import STYPES, Spec
from addback.core.types import Array
from addback.ndarray.handle import Handle
from addback.ndarray.params.structure import BFLOAT16, ROW_SPARSE, Block, StoredArray

H = TypeVar("H", bound=Handle)


def read_array(cls: type[H], file: BinaryIO, entry: StoredArray) -> H:
    try:
        if entry.indices:
            return cls._of_entries(read_entries(file, entry))
        array = cls(Spec(entry.shape, entry.data.loaded_dtype))
        read_into(array._numpy(writable=True), file, entry.data)
    except MemoryError:
        raise MXNetError(f"shape {entry.shape} does not fit in memory") from None
    return array


def read_entries(file: BinaryIO, entry: StoredArray) -> Entries:
    """Those of a sparse entry, checked."""
    values, *indices = (_read(file, block) for block in (entry.data, *entry.indices))
    if not len(values):  # MXNet may then leave the row pointers out
        return Entries.none(Spec(entry.shape, values.dtype).stored_as(STYPES[len(indices)]))
    if len(indices) == ROW_SPARSE:
        return Entries.of_rows(entry.shape, indices[0], values)
    return Entries.of_csr(entry.shape, indices[0], indices[1], values)


def _read(file: BinaryIO, block: Block) -> Array:
    values = np.empty(block.shape, block.loaded_dtype)
    read_into(values, file, block)
    return values


def read_into(values: Array, file: BinaryIO, block: Block) -> None:
    """Set every element of the C-contiguous array `values`."""
    flat = values.reshape(-1)
    stored = np.empty(flat.size, BFLOAT16) if block.dtype == BFLOAT16 else flat
    raw = stored.view(np.uint8)
    file.seek(block.offset)
    if cast(BufferedIOBase, file).readinto(raw.data) != raw.size:
        raise MXNetError("the file was truncated while it was being read")
    if block.dtype == BFLOAT16:
        np.left_shift(stored, 16, out=flat.view(np.uint32), dtype=np.uint32)
    elif block.dtype == np.bool_:
        np.minimum(raw, 1, out=raw)  # NumPy miscounts bytes other than 0 and 1
