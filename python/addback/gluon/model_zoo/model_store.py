"""The folder of published weights: `MXNET_HOME/models`, with MXNet's file names."""

from __future__ import annotations

import hashlib
import os
import tempfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from addback.base import data_dir
from addback.core.errors import BadValue, MXNetError
from addback.core.files import FilePath, atomic_write
from addback.core.missing import explain_missing
from addback.gluon.model_zoo.checksums import PUBLISHED
from addback.gluon.utils import _get_repo_url, check_sha1, download

__all__ = ["get_model_file", "purge", "short_hash"]

_model_sha1 = dict(PUBLISHED)  # GluonNLP adds its own models under this name


def short_hash(name: str) -> str:
    """The part of a model's checksum that its file name holds."""
    if name not in _model_sha1:
        raise BadValue(f"no weights have been published for {name!r}")
    return _model_sha1[name][:8]


def get_model_file(name: str, root: FilePath | None = None) -> str:
    """The path of a model's weights in `root`, downloaded if they are absent or damaged."""
    stem, sha1 = f"{name}-{short_hash(name)}", _model_sha1[name]
    path = _folder(root) / f"{stem}.params"
    if path.exists() and check_sha1(str(path), sha1):
        return str(path)
    url = f"{_get_repo_url()}gluon/models/{stem}.zip"
    path.parent.mkdir(parents=True, exist_ok=True)
    # A folder of its own, since other processes may be fetching the same model.
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        try:
            _unpack(download(url, scratch), path, sha1)
        except (OSError, MXNetError, zipfile.BadZipFile, zlib.error, EOFError) as error:
            state = "is damaged" if path.exists() else "is absent"
            raise MXNetError(
                f"{path} {state}, and cannot be had from {url}: {error.__cause__ or error}. Put "
                f"{path.name} (SHA-1 {sha1}) into {path.parent}, or name a mirror in "
                "MXNET_GLUON_REPO"
            ) from error
    return str(path)


def purge(root: FilePath | None = None) -> None:
    """Delete every `.params` file in `root`."""
    for path in _folder(root).glob("*.params"):
        path.unlink()


def _folder(root: FilePath | None) -> Path:
    return (Path(data_dir(), "models") if root is None else Path(os.fsdecode(root))).expanduser()


def _unpack(archive_path: str, path: Path, sha1: str) -> None:
    """Only the expected member is read, so an archive cannot choose what is written where."""
    with zipfile.ZipFile(archive_path) as archive:
        members = {PurePosixPath(name).name: name for name in archive.namelist()}
        if path.name not in members:
            raise MXNetError("the archive lacks that file")
        digest = hashlib.sha1(usedforsecurity=False)
        with archive.open(members[path.name]) as source, atomic_write(path) as target:
            while chunk := source.read(1 << 20):
                digest.update(chunk)
                target.write(chunk)
            if not digest.hexdigest().startswith(sha1):
                raise MXNetError(f"the archive's file has the SHA-1 {digest.hexdigest()}")


explain_missing(globals())
