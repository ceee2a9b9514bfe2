"""Fetching a file, which appears under its name only once it is whole."""

from __future__ import annotations

import hashlib
import os
import ssl
import sys
from collections.abc import Iterator
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import urlopen

from addback.core.errors import MXNetError
from addback.core.files import FilePath, atomic_write

_REPOSITORY = "https://apache-mxnet.s3-accelerate.dualstack.amazonaws.com"
_CHUNK_BYTES = 1 << 18
_TIMEOUT_SECONDS = 60
_BAR_WIDTH = 30


class _Failed(Exception):
    """A failure of the transfer. If it `may_pass`, another attempt is worth making."""

    def __init__(self, cause: object, may_pass: bool = True) -> None:
        super().__init__(cause)
        self.may_pass = may_pass


def repository_url() -> str:
    """Where models and data sets come from, with a final slash. `MXNET_GLUON_REPO` moves it."""
    return os.environ.get("MXNET_GLUON_REPO", _REPOSITORY).removesuffix("/") + "/"


def download(
    url: str, path: FilePath, sha1: str | None = None, attempts: int = 5, verify_ssl: bool = True
) -> None:
    """Write what `url` holds to `path`, making its folder. A terminal shows the progress."""
    target = os.path.abspath(os.fsdecode(path))
    os.makedirs(os.path.dirname(target), exist_ok=True)
    for attempts_left in reversed(range(max(attempts, 1))):
        try:
            with atomic_write(path) as file:
                file.writelines(_chunks(url, sha1, verify_ssl))
            return
        except _Failed as error:
            if not (attempts_left and error.may_pass):
                raise MXNetError(
                    f"cannot download {url}: {error}. "
                    f"If you can get that file another way, save it as {target}"
                ) from error


def _chunks(url: str, sha1: str | None, verify_ssl: bool) -> Iterator[bytes]:
    digest, received = hashlib.sha1(usedforsecurity=False), 0
    context = None if verify_ssl else ssl._create_unverified_context()
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS, context=context) as response:
            size = int(response.headers.get("Content-Length", 0))
            while chunk := response.read(_CHUNK_BYTES):
                digest.update(chunk)
                received += len(chunk)
                if on_terminal:
                    print(f"\r{_bar(url, received, size)}", end="", file=sys.stderr, flush=True)
                yield chunk
    except (OSError, HTTPException, ValueError) as error:
        is_refusal = isinstance(error, HTTPError) and error.code < 500
        raise _Failed(error, may_pass=not (is_refusal or isinstance(error, ValueError))) from error
    finally:
        if on_terminal and received:
            print(file=sys.stderr)
    if received < size:
        raise _Failed(f"got {received} of {size} bytes")
    if sha1 is not None and digest.hexdigest() != sha1.lower():
        raise _Failed(f"its SHA-1 is {digest.hexdigest()}, expected {sha1}")


def _bar(url: str, received: int, size: int) -> str:
    name = url.rpartition("/")[2][:30]
    if not size:
        return f"{name} {received / 1e6:.1f} MB"
    done = "#" * (_BAR_WIDTH * received // size)
    return f"{name} [{done:<{_BAR_WIDTH}}] {received / 1e6:.1f}/{size / 1e6:.1f} MB"
