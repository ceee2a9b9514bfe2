"""Shared memory through which worker processes hand their batches to the loader."""

from __future__ import annotations

import io
import os
import pickle
from typing import Any

import numpy as np

from addback.core.spec import Spec
from addback.core.types import Array, as_dtype
from addback.ndarray.array import NDArray

Receipt = tuple[int, int]  # the offset and size of a batch's pickle

# Slots lie so far apart that a batch of any size fits. Only what is written takes memory.
_SLOT_BYTES = 1 << 40


class Mailbox:
    """A file in memory, with a slot for each batch that may be under way.

    It has no name, so it ends with the last process that has it open, however that ends, and the
    size of /dev/shm does not limit it. Slots are used again, so their pages are allocated once.
    """

    def __init__(self) -> None:
        self._file = io.FileIO(os.memfd_create("addback-batches"), "r+")

    def close(self) -> None:
        self._file.close()

    def put(self, slot: int, batch: Any) -> Receipt:
        """Write the elements of the batch's dense arrays, and then a pickle of all the rest."""
        packer = _Packer(stream := io.BytesIO(), self._file.fileno(), slot * _SLOT_BYTES)
        packer.dump(batch)
        return packer.append(stream.getbuffer()), stream.tell()

    def take(self, receipt: Receipt) -> Any:
        """The batch, in memory of its own."""
        offset, size = receipt
        _read_into(content := bytearray(size), self._file.fileno(), offset)
        return _Unpacker(io.BytesIO(content), self._file.fileno()).load()


class _Packer(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, file: int, offset: int) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self._file, self._end = file, offset

    def persistent_id(self, x: Any) -> Any:
        if not isinstance(x, NDArray) or x._spec.is_sparse:
            return None
        return type(x), x.shape, x._spec.dtype, self.append(_bytes_of(x._elements()))

    def append(self, content: Any) -> int:
        """Write to the slot, and return the offset."""
        start, rest = self._end, memoryview(content)
        while rest:  # one call moves 2 GiB at most
            count = os.pwrite(self._file, rest, self._end)
            self._end, rest = self._end + count, rest[count:]
        return start


class _Unpacker(pickle.Unpickler):
    def __init__(self, stream: io.BytesIO, file: int) -> None:
        super().__init__(stream)
        self._file = file

    def persistent_load(self, description: Any) -> Any:
        kind, shape, dtype, offset = description
        x = kind(Spec(shape, as_dtype(dtype)))
        _read_into(_bytes_of(x._numpy(writable=True)), self._file, offset)
        return x


def _read_into(target: Any, file: int, offset: int) -> None:
    rest = memoryview(target)
    while rest:
        count = os.preadv(file, [rest], offset)
        offset, rest = offset + count, rest[count:]


def _bytes_of(values: Array) -> Array:
    return values.reshape(-1).view(np.uint8)
