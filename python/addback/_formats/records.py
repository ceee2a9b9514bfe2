"""The framing of records in a `.rec` file."""

from __future__ import annotations

import os
import struct
import weakref
from collections.abc import Iterator

from addback.core.errors import MXNetError
from addback.core.files import FilePath, naming_errors, refuse_lfs_pointer

_MAGIC = struct.pack("<I", 0xCED7230A)
_HEAD = struct.Struct("<4sI")
_LENGTH_BITS = 29
_WHOLE, _FIRST, _MIDDLE, _LAST = range(4)


def framed(record: bytes) -> bytes:
    """A record as the file holds it: cut at each aligned magic word, which is dropped."""
    if len(record) >> _LENGTH_BITS:
        raise MXNetError(f"a record has {len(record)} bytes, expected less than 512 MiB")
    parts, start, found = [], 0, -1
    while (found := record.find(_MAGIC, found + 1)) >= 0:
        if found % 4 == 0:
            parts.append(record[start:found])
            start = found + 4
    flags = [_FIRST, *[_MIDDLE] * (len(parts) - 1), _LAST] if parts else [_WHOLE]
    return b"".join(
        _HEAD.pack(_MAGIC, flag << _LENGTH_BITS | len(part)) + part + bytes(-len(part) % 4)
        for flag, part in zip(flags, [*parts, record[start:]])
    )


class RecordFile:
    """Reads records by offset. It has no position, so threads and forked processes can share it."""

    def __init__(self, path: FilePath) -> None:
        with naming_errors(path, "read") as self.name:
            self._file = open(self.name, "rb", buffering=0)  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.close)
        self.close.atexit = False  # background threads may still be reading

    def read(self, offset: int) -> tuple[bytes, int]:
        """The record at `offset`, and the offset of the next."""
        with naming_errors(self.name, "read"):
            parts, end = self._locate(offset)
            return _MAGIC.join(os.pread(self._file.fileno(), *part) for part in parts), end

    def size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def offsets(self) -> Iterator[int]:
        """Where each record starts."""
        offset, size = 0, self.size()
        with naming_errors(self.name, "read"):
            while offset < size:
                yield offset
                offset = self._locate(offset)[1]

    def _locate(self, start: int) -> tuple[list[tuple[int, int]], int]:
        """The length and offset of each part of a record, and where it ends."""
        parts: list[tuple[int, int]] = []
        offset, size = start, self.size()
        while offset + _HEAD.size <= size:
            magic, word = _HEAD.unpack(os.pread(self._file.fileno(), _HEAD.size, offset))
            flag, length = divmod(word, 1 << _LENGTH_BITS)
            if magic != _MAGIC or flag not in ((_MIDDLE, _LAST) if parts else (_WHOLE, _FIRST)):
                refuse_lfs_pointer(os.pread(self._file.fileno(), 64, 0))
                raise MXNetError(
                    f"no record at byte {offset}: the file is damaged, is not a record file, "
                    "or does not match its index"
                )
            parts.append((length, offset + _HEAD.size))
            offset += _HEAD.size + length + -length % 4
            if offset <= size and flag in (_WHOLE, _LAST):
                return parts, offset
        raise MXNetError(f"truncated: the record at byte {start} runs past the end, at {size}")
