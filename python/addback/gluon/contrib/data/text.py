"""`mx.gluon.contrib.data.text`: Wikipedia's articles, for language models."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from addback._support.vocabulary import Vocabulary
from addback.core.errors import BadValue
from addback.core.files import FilePath
from addback.core.missing import explain_missing
from addback.gluon.data.dataset import Dataset
from addback.gluon.data.published import File, Folder
from addback.ndarray.creation import array
from addback.ndarray.kinds import in_mode

__all__ = ["WikiText2", "WikiText103"]

_END_OF_LINE = "<eos>"


class _WikiText(Dataset):
    """A sample is `seq_len` int32 indices of words, and those of the words that follow each.

    `segment` is "train", "validation" or "test". `frequencies` counts its words, and `vocabulary`
    is `vocab`, or else is made from them.
    """

    _name: ClassVar[str]
    _archive: ClassVar[File]
    _segments: ClassVar[dict[str, File]]

    def __init__(
        self,
        root: FilePath | None = None,
        segment: str = "train",
        vocab: Any = None,
        seq_len: int = 35,
    ) -> None:
        if segment not in self._segments:
            raise BadValue(f"segment is {segment!r}, expected one of {list(self._segments)}")
        if seq_len < 1:
            raise BadValue(f"seq_len is {seq_len}, expected a positive integer")
        [path] = Folder(self._name, root).unpacked(self._archive, [self._segments[segment]])
        self.frequencies = Counter(word for words in _lines(path) for word in words)
        if vocab is None:
            vocab = Vocabulary(self.frequencies, reserved_tokens=[_END_OF_LINE])
        self.vocabulary = vocab
        by_line = (vocab.to_indices([*words, _END_OF_LINE]) for words in _lines(path))
        indices = np.fromiter((index for line in by_line for index in line), np.int32)
        used = (len(indices) - 1) // seq_len * seq_len
        self._data, self._label = (
            in_mode(array(indices[start : start + used].reshape(-1, seq_len), dtype=np.int32))
            for start in (0, 1)
        )

    def __getitem__(self, idx: Any) -> Any:
        return self._data[idx], self._label[idx]

    def __len__(self) -> int:
        return len(self._data)


def _lines(path: str) -> Iterator[list[str]]:
    """The words of each line that has any."""
    with open(path, encoding="utf-8") as file:
        yield from filter(None, map(str.split, file))


class WikiText2(_WikiText):
    """Two million words. The licence is Creative Commons Attribution-ShareAlike."""

    _name = "wikitext-2"
    _archive = File("wikitext-2-v1.zip", "3c914d17d80b1459be871a5039ac23e752a53cbe")
    _segments: ClassVar[dict[str, File]] = {
        "train": File("wiki.train.tokens", "863f29c46ef9d167fff4940ec821195882fe29d1"),
        "validation": File("wiki.valid.tokens", "0418625c8b4da6e4b5c7a0b9e78d4ae8f7ee5422"),
        "test": File("wiki.test.tokens", "c7b8ce0aa086fb34dab808c5c49224211eb2b172"),
    }


class WikiText103(_WikiText):
    """103 million words. The licence is Creative Commons Attribution-ShareAlike."""

    _name = "wikitext-103"
    _archive = File("wikitext-103-v1.zip", "0aec09a7537b58d4bb65362fee27650eeaba625a")
    _segments: ClassVar[dict[str, File]] = {
        "train": File("wiki.train.tokens", "b7497e2dfe77e72cfef5e3dbc61b7b53712ac211"),
        "validation": File("wiki.valid.tokens", "c326ac59dc587676d58c422eb8a03e119582f92b"),
        "test": File("wiki.test.tokens", "8a5befc548865cec54ed4273cf87dbbad60d1e47"),
    }


explain_missing(globals())
