"""The files of standard datasets, which are downloaded unless their folder has them."""

from __future__ import annotations

import os
import shutil
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

from addback.base import data_dir
from addback.core.errors import MXNetError
from addback.core.files import FilePath, atomic_write
from addback.gluon.utils.downloads import _get_repo_file_url, check_sha1, download


class File(NamedTuple):
    name: str
    sha1: str


class Folder:
    """`root`, by default `datasets/NAME` in MXNet's folder, for the dataset of that name."""

    def __init__(self, name: str, root: FilePath | None) -> None:
        default = os.path.join(data_dir(), "datasets", name)
        self._name = name
        self.path = os.path.expanduser(default if root is None else os.fsdecode(root))

    def fetched(self, file: File) -> str:
        """The path of a file that is published as it is."""
        url = _get_repo_file_url(f"gluon/dataset/{self._name}", file.name)
        return download(url, os.path.join(self.path, file.name), sha1_hash=file.sha1)

    def unpacked(self, archive: File, members: Sequence[File]) -> list[str]:
        """The paths of files that are published in an archive."""
        paths = {file.name: os.path.join(self.path, file.name) for file in members}
        if lacking := self._lacking(members):
            packed = self.fetched(archive)
            for name, content in _members(packed):
                if name in lacking:
                    with atomic_write(paths[name]) as file:
                        shutil.copyfileobj(content, file)
            if lacking := self._lacking(members):
                raise MXNetError(f"{packed} does not hold the expected {', '.join(lacking)}")
        return list(paths.values())

    def _lacking(self, files: Sequence[File]) -> list[str]:
        return [
            name
            for name, sha1 in files
            if not (
                os.path.exists(path := os.path.join(self.path, name)) and check_sha1(path, sha1)
            )
        ]


def _members(path: str) -> Iterator[tuple[str, IO[bytes]]]:
    """The files of a zip or tar archive, by their names without folders."""
    if path.endswith(".zip"):
        with zipfile.ZipFile(path) as zipped:
            for name in zipped.namelist():
                with zipped.open(name) as file:
                    yield os.path.basename(name), file
    else:
        with tarfile.open(path) as tar:
            for member in tar:
                if (content := tar.extractfile(member)) is not None:
                    yield os.path.basename(member.name), content
