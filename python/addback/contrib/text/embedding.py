"""A vector for each token, from a local file or a published one."""

from __future__ import annotations

import os
import shutil
import zipfile
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from addback import ndarray
from addback._formats.word_vectors import read_word_vectors
from addback._support.download import download, repository_url
from addback.contrib.text import published
from addback.contrib.text.vocab import Vocabulary
from addback.core.errors import BadAssumption, BadKey, BadValue
from addback.core.files import FilePath, atomic_write
from addback.ndarray.array import NDArray

__all__ = [
    "CompositeEmbedding",
    "CustomEmbedding",
    "FastText",
    "GloVe",
    "create",
    "get_pretrained_file_names",
    "register",
]

_CLASSES: dict[str, type[_TokenEmbedding]] = {}


class _TokenEmbedding(Vocabulary):
    """A vocabulary whose token `i` has the vector `idx_to_vec[i]`."""

    # The files that a subclass offers. One whose hash is None comes in a zip, which has checksums.
    pretrained_file_name_sha1: ClassVar[Mapping[str, str | None]] = {}
    idx_to_vec: NDArray

    @property
    def vec_len(self) -> int:
        return self.idx_to_vec.shape[1]

    def get_vecs_by_tokens(self, tokens: Any, lower_case_backup: bool = False) -> NDArray:
        """The vector of a token, or a row for each of a list."""
        listed = tokens if isinstance(tokens, list) else [tokens]
        if lower_case_backup:
            listed = [token if token in self.token_to_idx else token.lower() for token in listed]
        rows: NDArray = self.idx_to_vec[np.array(self.to_indices(listed), np.int64)]
        return rows if isinstance(tokens, list) else rows[0]

    def update_token_vectors(self, tokens: Any, new_vectors: NDArray) -> None:
        """Replace the vector of a known token, or those of a list."""
        listed = tokens if isinstance(tokens, list) else [tokens]
        shape = len(listed), self.vec_len
        if shape not in (new_vectors.shape, (1, *new_vectors.shape)):
            raise BadAssumption(f"new_vectors has shape {new_vectors.shape}, expected {shape}")
        if strays := [token for token in listed if token not in self.token_to_idx]:
            raise BadValue(f"{strays[0]!r} is unknown; all such share {self.unknown_token!r}")
        self.idx_to_vec[np.array(self.to_indices(listed), np.int64)] = new_vectors.reshape(shape)

    def _load_embedding(
        self,
        pretrained_file_path: FilePath,
        elem_delim: str,
        init_unknown_vec: Callable[..., Any],
        encoding: str = "utf8",
    ) -> None:
        """Append a file's tokens. Known ones that it lacks get the unknown token's vector."""
        if not os.path.isfile(path := os.path.expanduser(pretrained_file_path)):
            raise BadValue(f"there is no file {path!r}")
        vectors = read_word_vectors(path, elem_delim, encoding)
        if (unknown := vectors.get(self.unknown_token)) is None:
            unknown = init_unknown_vec(shape=len(next(iter(vectors.values())))).asnumpy()
        self._number(dict.fromkeys([*self.idx_to_token, *vectors]))
        rows = [vectors.get(token, unknown) for token in self.idx_to_token]
        self.idx_to_vec = ndarray.from_numpy(np.array(rows, np.float32))

    def _build_embedding_for_vocabulary(self, vocabulary: Vocabulary | None) -> None:
        if vocabulary is not None:
            self._join(vocabulary, [self])

    def _join(self, vocabulary: Vocabulary, embeddings: Sequence[_TokenEmbedding]) -> None:
        """Take the tokens of `vocabulary`, with their vectors in `embeddings` side by side."""
        tokens = vocabulary.idx_to_token[1:]
        parts = [x.get_vecs_by_tokens([x.unknown_token, *tokens]) for x in embeddings]
        self.idx_to_vec = ndarray.concat(*parts, dim=1)
        self.unknown_token = vocabulary.unknown_token
        self.reserved_tokens = vocabulary.reserved_tokens and list(vocabulary.reserved_tokens)
        self._number(vocabulary.idx_to_token)

    @classmethod
    def _check_pretrained_file_names(cls, pretrained_file_name: str) -> None:
        if pretrained_file_name not in cls.pretrained_file_name_sha1:
            raise BadKey(
                f"{cls.__name__} has no file {pretrained_file_name!r}; "
                "see get_pretrained_file_names"
            )

    @classmethod
    def _get_download_file_name(cls, pretrained_file_name: str) -> str:
        return pretrained_file_name

    @classmethod
    def _get_pretrained_file(cls, embedding_root: FilePath, pretrained_file_name: str) -> str:
        """The file's path, after fetching it from `MXNET_GLUON_REPO` if it is not there."""
        kind, remote = cls.__name__.lower(), cls._get_download_file_name(pretrained_file_name)
        folder = os.path.join(os.path.expanduser(os.fsdecode(embedding_root)), kind)
        path, fetched = os.path.join(folder, pretrained_file_name), os.path.join(folder, remote)
        if not os.path.exists(path) and not os.path.exists(fetched):
            sha1 = cls.pretrained_file_name_sha1.get(remote)
            download(f"{repository_url()}gluon/embeddings/{kind}/{remote}", fetched, sha1)
        if not os.path.exists(path):
            _extract(fetched, pretrained_file_name, path)
        return path


def _extract(archive_path: str, name: str, path: str) -> None:
    try:
        with zipfile.ZipFile(archive_path) as archive, atomic_write(path) as file:
            shutil.copyfileobj(archive.open(name), file)
    except (zipfile.BadZipFile, KeyError) as error:
        raise BadValue(f"{archive_path} is damaged, so delete it: {error}") from None


def register(embedding_cls: type[_TokenEmbedding]) -> type[_TokenEmbedding]:
    """Let `create` find a class by its name."""
    _CLASSES[embedding_cls.__name__.lower()] = embedding_cls
    return embedding_cls


def create(embedding_name: str, **kwargs: Any) -> _TokenEmbedding:
    """An embedding of a registered class, such as "glove" or "fasttext"."""
    return _registered(embedding_name)(**kwargs)


def get_pretrained_file_names(embedding_name: str | None = None) -> Any:
    """The files that a class offers, or without a name a dict of those of all classes."""
    if embedding_name is None:
        return {name: get_pretrained_file_names(name) for name in _CLASSES}
    return list(_registered(embedding_name).pretrained_file_name_sha1)


def _registered(name: str) -> type[_TokenEmbedding]:
    if name.lower() not in _CLASSES:
        raise BadKey(f"unknown embedding {name!r}; those registered are: {', '.join(_CLASSES)}")
    return _CLASSES[name.lower()]


class CustomEmbedding(_TokenEmbedding):
    """From a file with a token and its numbers on each line. `kwargs` go to `Vocabulary`.

    With `vocabulary`, it has just those tokens.
    """

    def __init__(
        self,
        pretrained_file_path: FilePath,
        elem_delim: str = " ",
        encoding: str = "utf8",
        init_unknown_vec: Callable[..., Any] = ndarray.zeros,
        vocabulary: Vocabulary | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._load_embedding(pretrained_file_path, elem_delim, init_unknown_vec, encoding)
        self._build_embedding_for_vocabulary(vocabulary)


class _PublishedEmbedding(CustomEmbedding):
    _default_file: ClassVar[str]

    def __init__(
        self,
        pretrained_file_name: str | None = None,
        embedding_root: FilePath | None = None,
        init_unknown_vec: Callable[..., Any] = ndarray.zeros,
        vocabulary: Vocabulary | None = None,
        **kwargs: Any,
    ) -> None:
        name = pretrained_file_name or self._default_file
        self._check_pretrained_file_names(name)
        root = embedding_root or os.path.join(
            os.environ.get("MXNET_HOME", "~/.mxnet"), "embeddings"
        )
        path = self._get_pretrained_file(root, name)
        super().__init__(path, " ", "utf8", init_unknown_vec, vocabulary, **kwargs)


@register
class GloVe(_PublishedEmbedding):
    """Stanford's vectors, from `embedding_root/glove`, where they are fetched on first use."""

    pretrained_file_name_sha1 = dict.fromkeys(published.GLOVE)
    _default_file = "glove.840B.300d.txt"

    @classmethod
    def _get_download_file_name(cls, pretrained_file_name: str) -> str:
        return published.GLOVE[pretrained_file_name]


@register
class FastText(_PublishedEmbedding):
    """fastText's vectors, from `embedding_root/fasttext`, where they are fetched on first use."""

    pretrained_file_name_sha1 = dict.fromkeys(published.FASTTEXT)
    _default_file = "wiki.simple.vec"

    @classmethod
    def _get_download_file_name(cls, pretrained_file_name: str) -> str:
        return pretrained_file_name.removesuffix(".vec") + ".zip"


class CompositeEmbedding(_TokenEmbedding):
    """The tokens of `vocabulary`, with their vectors in one or more embeddings side by side."""

    def __init__(self, vocabulary: Vocabulary, token_embeddings: Any) -> None:
        is_list = isinstance(token_embeddings, list | tuple)
        self._join(vocabulary, token_embeddings if is_list else [token_embeddings])
