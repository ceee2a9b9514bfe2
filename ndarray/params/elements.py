"""Reading the elements of a `.params` entry into a dense array."""

from __future__ import annotations

from io import BufferedIOBase
from typing import BinaryIO, cast

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array
from addback.ndarray.params.structure import BFLOAT16, ROW_SPARSE, Block, StoredArray


def fill(dense: Array, file: BinaryIO, entry: StoredArray) -> None:
    """Set every element of the C-contiguous array `dense`."""
    if not entry.indices:
        _read_into(dense, file, entry.data)
        return
    values, *indices = (_read(file, block) for block in (entry.data, *entry.indices))
    dense.fill(0)
    if values.size == 0:
        return
    if len(indices) == ROW_SPARSE:
        dense[_checked(indices[0], len(dense), "row")] = values
        return
    pointers, columns = indices
    counts = np.diff(_checked(pointers, len(values) + 1, "row pointer"))
    if pointers[0] != 0 or pointers[-1] != len(values) or counts.min(initial=0) < 0:
        raise MXNetError("the row pointers of a CSR array are damaged")
    rows = np.repeat(np.arange(len(dense)), counts)
    dense[rows, _checked(columns, dense.shape[1], "column")] = values


def _checked(index: Array, limit: int, what: str) -> Array:
    if index.min() < 0 or index.max() >= limit:
        raise MXNetError(f"a sparse array has a {what} outside the range 0 to {limit - 1}")
    return index


def _read(file: BinaryIO, block: Block) -> Array:
    values = np.empty(block.shape, block.loaded_dtype)
    _read_into(values, file, block)
    return values


def _read_into(values: Array, file: BinaryIO, block: Block) -> None:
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
