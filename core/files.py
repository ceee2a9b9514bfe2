"""Reading and atomic writing, with errors that name the file."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, TypeAlias

from addback.core.errors import MXNetError, blame

FilePath: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]

_LFS_POINTER = b"version https://git-lfs"


def refuse_lfs_pointer(content: bytes) -> None:
    """Refuse a file that starts with `content` (24 bytes are enough) if it is an LFS pointer."""
    if content.startswith(_LFS_POINTER):
        raise MXNetError("this is a Git LFS pointer and not the file itself; run `git lfs pull`")


@contextmanager
def reading(path: FilePath) -> Iterator[BinaryIO]:
    """The open file. Errors inside name it, as in `naming_errors`."""
    with naming_errors(path, "read") as name, open(name, "rb") as file:
        yield file


@contextmanager
def atomic_write(path: FilePath) -> Iterator[BinaryIO]:
    """A file that replaces `path` once it is whole. Errors name `path`, as in `reading`."""
    with naming_errors(path, "write") as name:
        mode = os.stat(name).st_mode if os.path.exists(name) else None
        if mode is not None and not stat.S_ISREG(mode):
            # A rename would replace the pipe or device itself.
            with open(name, "wb") as file:
                yield file
            return
        if mode is not None and not os.access(name, os.W_OK):
            raise MXNetError("cannot write: the file is read-only")
        target = os.path.realpath(name)
        draft = os.path.join(os.path.dirname(target), f".addback-{os.urandom(8).hex()}.tmp")
        try:
            with open(draft, "xb") as file:
                if mode is not None:
                    os.chmod(draft, stat.S_IMODE(mode))
                yield file
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, target)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(draft)


@contextmanager
def naming_errors(path: FilePath, action: str) -> Iterator[str]:
    """`path` as text. An MXNetError or OSError inside becomes an MXNetError that names it."""
    if not isinstance(path, str | bytes | os.PathLike):
        raise MXNetError(f"expected a file name, got a {type(path).__name__}")
    name = os.fsdecode(path)
    if not os.path.basename(name) or "\0" in name:
        raise MXNetError(f"{name!r} is not a file name")
    with blame(name):
        try:
            yield name
        except OSError as error:
            raise MXNetError(f"cannot {action}: {error.strerror or error}") from error
