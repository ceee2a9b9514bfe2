"""`mx.recordio`: files of records, and labelled images as records."""

from __future__ import annotations

import os
import struct
import weakref
from collections import namedtuple
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, BinaryIO, Self

import numpy as np

from addback._formats.records import RecordFile, framed
from addback._formats.text_files import read_index
from addback._support.imaging.codec import as_bytes, decode, encode
from addback.core.errors import BadValue, MXNetError
from addback.core.exact import lost_id, unrounded
from addback.core.files import FilePath, naming_errors
from addback.core.missing import explain_missing
from addback.core.types import FLOAT32, Array

__all__ = [
    "IRHeader",
    "MXIndexedRecordIO",
    "MXRecordIO",
    "pack",
    "pack_img",
    "unpack",
    "unpack_img",
]

IRHeader = namedtuple("IRHeader", ["flag", "label", "id", "id2"])

_HEADER = struct.Struct("<IfQQ")


class UnknownKey(MXNetError, KeyError):
    """A key that the index does not have."""

    __str__ = MXNetError.__str__


class MXRecordIO:
    """Records in sequence, to read (`flag="r"`) or to write (`"w"`).

    A reader can be pickled, and used after a fork. A writer belongs to one process.
    """

    def __init__(self, uri: FilePath, flag: str) -> None:
        if flag not in ("r", "w"):
            raise BadValue(f"flag is {flag!r}, expected 'r' or 'w'")
        self.uri, self.flag, self.writable = uri, flag, flag == "w"
        self.is_open = False
        self.open()

    def open(self) -> None:
        """Open the file at its start. A writer empties it."""
        self.close()
        with ExitStack() as files:
            if self.writable:
                self._open_outputs(files)
            else:
                self._reader = RecordFile(self.uri)
                files.callback(self._reader.close)
            self._close = weakref.finalize(self, files.pop_all().close)
        self._position, self._pid, self.is_open = 0, os.getpid(), True

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self._close()

    def reset(self) -> None:
        """Go back to the first record. A writer empties the file."""
        self.open()

    def read(self) -> bytes | None:
        """The next record, or None at the end."""
        self._expect("r")
        if self._position == self._reader.size():
            return None
        record, self._position = self._reader.read(self._position)
        return record

    def write(self, buf: bytes) -> None:
        """Append a record."""
        self._append(framed(as_bytes(buf)))

    def tell(self) -> int:
        """The byte offset of the next record."""
        return self._position

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        if self.writable:
            raise MXNetError(f"{self.uri!s}: a writer cannot be pickled or copied")
        return {k: v for k, v in vars(self).items() if k not in ("_reader", "_close")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, is_open=False)
        if state["is_open"]:
            MXRecordIO.open(self)
            self._position = state["_position"]

    def _paths(self) -> list[FilePath]:
        return [self.uri]

    def _open_outputs(self, files: ExitStack) -> None:
        # Unbuffered, so that a forked process has nothing to flush a second time.
        self._outputs: list[BinaryIO] = []
        for path in self._paths():
            with naming_errors(path, "write") as name:
                self._outputs.append(files.enter_context(open(name, "ab", 0)))  # noqa: SIM115
        for file in self._outputs:  # only once all of them could be opened
            with naming_errors(file.name, "write"):
                file.truncate(file.seek(0))

    def _append(self, *contents: bytes) -> None:
        """Add to each output, or on failure to none."""
        self._expect("w")
        ends = [file.tell() for file in self._outputs]
        try:
            for file, content in zip(self._outputs, contents):
                with naming_errors(file.name, "write"):
                    while content:
                        content = content[file.write(content) :]
        except BaseException:
            for file, end in zip(self._outputs, ends):
                with suppress(OSError):
                    file.truncate(file.seek(end))
            raise
        self._position += len(contents[0])

    def _expect(self, flag: str) -> None:
        if not self.is_open:
            raise MXNetError(f"{self.uri!s}: the file is closed")
        if self.flag != flag:
            raise MXNetError(f"{self.uri!s}: the file is open with {self.flag!r}, not {flag!r}")
        if self.writable and self._pid != os.getpid():
            raise MXNetError(f"{self.uri!s}: only the process that opened a writer can use it")


class MXIndexedRecordIO(MXRecordIO):
    """Records by key. `keys` lists the keys in order, and `idx` maps them to byte offsets."""

    def __init__(
        self, idx_path: FilePath, uri: FilePath, flag: str, key_type: Callable[[Any], Any] = int
    ) -> None:
        self.idx_path, self.key_type = idx_path, key_type
        super().__init__(uri, flag)

    def open(self) -> None:
        super().open()
        has_records = not self.writable and self._reader.size()
        entries = read_index(self.idx_path, self.key_type) if has_records else []
        self.idx, self.keys = dict(entries), [key for key, _ in entries]

    def seek(self, idx: Any) -> None:
        """Make the record with the key `idx` the next to be read."""
        self._position = self._offset(idx)

    def read_idx(self, idx: Any) -> bytes:
        """The record with the key `idx`."""
        offset = self._offset(idx)
        record, self._position = self._reader.read(offset)
        return record

    def write_idx(self, idx: Any, buf: bytes) -> None:
        """Append a record under a key. A key that is used again finds its last record."""
        self._expect("w")
        key, offset = self.key_type(idx), self._position
        if any(character in str(key) for character in "\t\r\n"):
            raise BadValue(f"{self.idx_path!s}: the key {key!r} holds a tab or a line break")
        self._append(framed(as_bytes(buf)), f"{key}\t{offset}\n".encode())
        self.idx[key] = offset
        self.keys.append(key)

    def _paths(self) -> list[FilePath]:
        return [self.uri, self.idx_path]

    def _offset(self, key: Any) -> int:
        self._expect("r")
        if key not in self.idx:
            raise UnknownKey(f"{self.idx_path!s}: there is no key {key!r}")
        return self.idx[key]


def pack(header: Any, s: bytes) -> bytes:
    """A record of an `IRHeader`, whose label is a number or an array, and a payload."""
    try:
        _, label, first_id, second_id = header
        labels = np.asarray(label, "<f4")
        if labels.ndim == 0:
            start = _HEADER.pack(0, float(label), first_id, second_id)
        else:
            start = _HEADER.pack(labels.size, 0, first_id, second_id) + labels.tobytes()
    except (TypeError, ValueError, OverflowError, struct.error) as error:
        raise BadValue(f"header is {header!r}, expected (flag, label, id, id2): {error}") from None
    given = unrounded(label).reshape(1, -1)
    if given.dtype.kind in "iufO" and (lost := lost_id(given, FLOAT32)) is not None:
        raise BadValue(
            f"a record's labels are float32, which cannot hold {lost}; keep it in the header's id "
            "or id2 or in a .lst file, or round it with np.float32 if it is no id"
        )
    return start + as_bytes(s)


def unpack(s: bytes) -> tuple[IRHeader, bytes]:
    """The header and payload of a record that `pack` made."""
    record = as_bytes(s)
    end = _HEADER.size + 4 * int.from_bytes(record[:4], "little")
    if len(record) < end:
        raise BadValue(f"a record of {len(record)} bytes is too short for its header and labels")
    header = IRHeader(*_HEADER.unpack_from(record))
    if header.flag:
        header = header._replace(label=np.frombuffer(record, "<f4", header.flag, _HEADER.size))
    return header, record[end:]


def pack_img(header: Any, img: Any, quality: int = 95, img_fmt: str = ".jpg") -> bytes:
    """A record of a header and a BGR image. For ".png", `quality` is the compression, to 9."""
    return pack(header, encode(np.asarray(img), img_fmt, quality))


def unpack_img(s: bytes, iscolor: int = -1) -> tuple[IRHeader, Array]:
    """A record's header and image: in BGR (`iscolor=1`), grey (0) or as stored (-1)."""
    header, payload = unpack(s)
    pixels = decode(payload, iscolor, upright=True)
    return header, pixels[..., 0] if pixels.shape[2] == 1 else pixels


explain_missing(globals())
