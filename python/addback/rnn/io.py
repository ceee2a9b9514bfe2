"""Sentences as numbers, and in batches of similar length."""

from __future__ import annotations

import logging
import random
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from addback.core.errors import BadAssumption, BadValue
from addback.core.exact import lost_id
from addback.core.types import Array, as_dtype
from addback.io import DataBatch, DataDesc
from addback.io.protocol import BatchIter
from addback.ndarray.creation import array


def encode_sentences(
    sentences: Iterable[Iterable[Any]],
    vocab: dict[Any, int] | None = None,
    invalid_label: int = -1,
    invalid_key: Any = "\n",
    start_label: int = 0,
    unknown_token: Any = None,
) -> tuple[list[list[int]], dict[Any, int]]:
    """The sentences as lists of ids, and the vocabulary.

    Without `vocab`, words are numbered as they come, from `start_label`. A word that a given
    `vocab` lacks counts as `unknown_token`, which is added if need be.
    """
    words = {invalid_key: invalid_label} if vocab is None else vocab
    used, free = {invalid_label, *words.values()}, start_label

    def encode(word: Any) -> int:
        nonlocal free
        if word not in words and vocab is not None:
            if not unknown_token:
                raise BadAssumption(f"vocab lacks {word!r}; pass unknown_token to stand for such")
            word = unknown_token
        if word not in words:
            while free in used:
                free += 1
            words[word] = free
            used.add(free)
        return words[word]

    return [list(map(encode, sentence)) for sentence in sentences], words


class BucketSentenceIter(BatchIter):
    """Shuffled batches for a language model: the label of a word is the next word.

    A sentence is padded with `invalid_label` to the shortest of `buckets` that holds it. By
    default these are the lengths that fill a batch. A bucket's last, partial batch is left out.
    """

    def __init__(
        self,
        sentences: Sequence[Sequence[int]],
        batch_size: int,
        buckets: Sequence[int] | None = None,
        invalid_label: int = -1,
        data_name: str = "data",
        label_name: str = "softmax_label",
        dtype: Any = "float32",
        layout: str = "NT",
    ) -> None:
        super().__init__(batch_size)
        if layout not in ("NT", "TN"):
            raise BadValue(f"layout is {layout!r}, expected 'NT' or 'TN'")
        if batch_size < 1:
            raise BadValue(f"batch_size is {batch_size}, expected at least 1")
        counts = Counter(map(len, sentences))
        sizes = sorted(buckets or (n for n, count in counts.items() if n and count >= batch_size))
        groups: dict[int, list[Sequence[int]]] = {size: [] for size in sizes}
        for sentence in sentences:
            if (place := bisect_left(sizes, len(sentence))) < len(sizes):
                groups[sizes[place]].append(sentence)
        self.buckets = [size for size, group in groups.items() if group]
        if not self.buckets:
            raise BadValue("no sentence has a bucket; give longer buckets or a smaller batch_size")
        if dropped := len(sentences) - sum(map(len, groups.values())):
            logging.warning("%d sentences are longer than every bucket, and are left out", dropped)
        self.data_name, self.label_name, self.dtype = data_name, label_name, dtype
        self.invalid_label, self.layout, self.major_axis = invalid_label, layout, layout.find("N")
        self.data = [self._padded(groups[size], size) for size in self.buckets]
        self.default_bucket_key = self.buckets[-1]
        self.provide_data, self.provide_label = self._described(self.default_bucket_key)
        self.idx = [
            (bucket, batch * batch_size)
            for bucket, rows in enumerate(self.data)
            for batch in range(len(rows) // batch_size)
        ]
        self.reset()

    def reset(self) -> None:
        # The generators that MXNet's scripts seed for this iterator.
        random.shuffle(self.idx)
        for rows in self.data:
            np.random.shuffle(rows)
        self.curr_idx = 0

    def _next_batch(self) -> DataBatch | None:
        if self.curr_idx == len(self.idx):
            return None
        bucket, start = self.idx[self.curr_idx]
        self.curr_idx += 1
        words, key = self.data[bucket][start : start + self.batch_size], self.buckets[bucket]
        following = np.roll(words, -1, axis=1)
        following[:, -1] = self.invalid_label
        data, label = (
            [array(x.T if self.major_axis else x, dtype=self.dtype)] for x in (words, following)
        )
        return DataBatch(data, label, 0, None, key, *self._described(key))

    def _padded(self, sentences: Sequence[Sequence[int]], size: int) -> Array:
        rows = np.array([[*x, *[self.invalid_label] * (size - len(x))] for x in sentences])
        if (lost := lost_id(rows, as_dtype(self.dtype))) is not None:
            raise BadValue(f"{self.dtype} cannot hold the id {lost}; pass dtype='int64'")
        return rows.astype(self.dtype)

    def _described(self, size: int) -> tuple[list[DataDesc], list[DataDesc]]:
        shape = (size, self.batch_size) if self.major_axis else (self.batch_size, size)
        dtype = np.dtype(self.dtype).type
        stated = None if dtype is np.float32 else dtype
        data, label = (
            [DataDesc(name, shape, stated, self.layout)]
            for name in (self.data_name, self.label_name)
        )
        return data, label
