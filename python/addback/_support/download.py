"""Fetching a file, which appears under its name only once it is whole."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import urlopen

from addback.core.errors import MXNetError
from addback.core.extras import require
from addback.core.files import FilePath, atomic_write

_CHUNK_BYTES = 1 << 18
_TIMEOUT_SECONDS = 60


class _Interrupted(Exception):
    """A failure of the transfer, which another attempt may not meet."""


def download(
    url: str, path: FilePath, sha1: str | None = None, attempts: int = 5, progress: bool = False
) -> None:
    """Write what `url` holds to `path`, making its folder. `progress` draws a bar with tqdm."""
    os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
    for attempts_left in reversed(range(max(attempts, 1))):
        try:
            with atomic_write(path) as file:
                file.writelines(_chunks(url, sha1, progress))
            return
        except _Interrupted as error:
            if not attempts_left:
                raise MXNetError(f"cannot download {url}: {error}") from error


def _chunks(url: str, sha1: str | None, progress: bool) -> Iterator[bytes]:
    digest, received = hashlib.sha1(usedforsecurity=False), 0
    bar = require("tqdm", "progress").tqdm(unit="B", unit_scale=True) if progress else None
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            size = int(response.headers.get("Content-Length", 0))
            while chunk := response.read(_CHUNK_BYTES):
                digest.update(chunk)
                received += len(chunk)
                if bar is not None:
                    bar.total = size or None
                    bar.update(len(chunk))
                yield chunk
    except (OSError, HTTPException, ValueError) as error:
        is_refusal = isinstance(error, HTTPError) and error.code < 500
        if is_refusal or isinstance(error, ValueError):
            raise MXNetError(f"cannot download {url}: {error}") from error
        raise _Interrupted(error) from error
    finally:
        if bar is not None:
            bar.close()
    if received < size:
        raise _Interrupted(f"got {received} of {size} bytes")
    if sha1 is not None and digest.hexdigest() != sha1.lower():
        raise _Interrupted(f"its SHA-1 is {digest.hexdigest()}, expected {sha1}")
