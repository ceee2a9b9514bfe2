"""Fetching files, unless they are there already."""

from __future__ import annotations

import hashlib
import os
import warnings
from urllib.parse import urlsplit

from addback.core.errors import BadAssumption
from addback.core.files import FilePath

replace_file = os.replace


def check_sha1(filename: FilePath, sha1_hash: str) -> bool:
    """Whether the file has this SHA-1, in hexadecimal digits."""
    with open(filename, "rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.sha1(usedforsecurity=False))
    return digest.hexdigest() == sha1_hash.lower()


def download(
    url: str,
    path: FilePath | None = None,
    overwrite: bool = False,
    sha1_hash: str | None = None,
    retries: int = 5,
    verify_ssl: bool = True,
) -> str:
    """Fetch `url` as the file `path`, or into that folder, and return the file's name.

    A file that is there is kept, unless `overwrite` is set or its SHA-1 is not `sha1_hash`.
    """
    # Imported here, since urllib and ssl take longer to load than all of Gluon.
    from addback._support import download as transfer

    if retries < 0:
        raise BadAssumption(f"retries must be 0 or more, got {retries}")
    target = "" if path is None else os.path.expanduser(os.fsdecode(path))
    if not os.path.basename(target) or os.path.isdir(target):
        if not (name := os.path.basename(urlsplit(url).path)):
            raise BadAssumption(f"{url} ends in no file name, so `path` must give one")
        target = os.path.join(target, name)
    if not verify_ssl:
        warnings.warn("Unverified HTTPS request: the server may be an impostor", stacklevel=2)
    is_there = os.path.exists(target) and (not sha1_hash or check_sha1(target, sha1_hash))
    if overwrite or not is_there:
        transfer.download(url, target, sha1_hash or None, retries + 1, verify_ssl)
    return target


def _get_repo_url() -> str:
    from addback._support.download import repository_url

    return repository_url()


def _get_repo_file_url(namespace: str, filename: str) -> str:
    return f"{_get_repo_url()}{namespace}/{filename}"
