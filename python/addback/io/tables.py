"""Iterators over files that are read whole: CSV and MNIST."""

from __future__ import annotations

import math
import struct
from collections import deque
from typing import Any

import numpy as np

from addback._formats.csv_files import read_csv
from addback.core.errors import BadValue, MXNetError, blame, check_choice
from addback.core.files import FilePath, reading, refuse_lfs_pointer
from addback.core.types import Array, as_dtype
from addback.io.arguments import (
    count,
    label_axes,
    parsed,
    part_of,
    refuse_others,
    sizes,
)
from addback.io.epochs import Epochs, Rounds, Selection
from addback.io.protocol import DataBatch, FileIter

_HARMLESS = ("prefetch_buffer", "ctx")


class CSVIter(FileIter):
    """Batches from a file with one example of `data_shape` on each line, and one of labels.

    Without `label_csv` the labels are 0. A short last batch is filled from the start, and with
    `round_batch` the next epoch goes on from there. Without `dtype`, each file gives float32,
    or a wider dtype if that would round a column of whole numbers.
    """

    def __init__(
        self,
        *,
        data_csv: FilePath,
        data_shape: Any,
        batch_size: int,
        label_csv: FilePath | None = None,
        label_shape: Any = (1,),
        round_batch: bool = True,
        dtype: Any = None,
        data_name: str = "data",
        label_name: str = "softmax_label",
        num_parts: int = 1,
        part_index: int = 0,
        **kwargs: Any,
    ) -> None:
        with blame("CSVIter"):
            refuse_others(kwargs, _HARMLESS, {"shuffle": False})
            if dtype is not None:
                dtype = as_dtype(dtype)
                check_choice("dtype", dtype.name, ("float32", "float64", "int32", "int64"))
            shape, label_shape = sizes("data_shape", data_shape), sizes("label_shape", label_shape)
            self._table = read_csv(data_csv, math.prod(shape), dtype)
            self._data = self._table.values.reshape(-1, *shape)
            if label_csv in (None, "NULL"):
                self._labels = np.zeros(len(self._data), as_dtype(dtype))
            else:
                separator = self._table.start.separator
                labels = read_csv(label_csv, math.prod(label_shape), dtype, separator)
                self._table.check_aligned(labels)
                self._labels = labels.values.reshape(-1, *label_axes(label_shape))
                _check_counts(data_csv, self._data, label_csv, self._labels)
            with blame(str(data_csv)):
                rows = part_of(len(self._data), num_parts, part_index)
            self._rounds = Rounds(rows, batch_size, parsed("round_batch", round_batch, bool), None)
        super().__init__(self._rounds.batch_size)
        self._describe(
            data_name,
            shape,
            self._data.dtype,
            label_name,
            self._labels.shape[1:],
            self._labels.dtype,
        )
        self._plan: deque[Selection] = deque()
        self.reset()

    def reset(self) -> None:
        self._plan = deque(self._rounds.next_epoch(finished=not self._plan))

    def _next_batch(self) -> DataBatch | None:
        if not self._plan:
            return None
        rows, pad = self._plan.popleft()
        return self._batch(self._data[rows], self._labels[rows], pad, rows)


class MNISTIter(FileIter):
    """Batches from MNIST's files, scaled by 1/256. A short last batch is dropped.

    `shuffle` fixes one order, from `seed`, for all epochs.
    """

    def __init__(
        self,
        *,
        image: FilePath = "./train-images-idx3-ubyte",
        label: FilePath = "./train-labels-idx1-ubyte",
        batch_size: int = 128,
        shuffle: bool = True,
        flat: bool = False,
        seed: int = 0,
        num_parts: int = 1,
        part_index: int = 0,
        data_name: str = "data",
        label_name: str = "softmax_label",
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        with blame("MNISTIter"):
            # Scripts often pass the shape, which MXNet takes from the file and `flat`.
            refuse_others(kwargs, (*_HARMLESS, "silent", "input_shape", "data_shape"), {})
            self._dtype = as_dtype(dtype)
            check_choice("dtype", self._dtype.name, ("float16", "float32", "float64"))
            self._epochs = Epochs(batch_size, "discard")
            images, self._labels = _read_ubyte(image, 3), _read_ubyte(label, 1)
            _check_counts(image, images, label, self._labels)
            self._order = part_of(len(images), num_parts, part_index)
            flat = parsed("flat", flat, bool)
            self._images = images.reshape(len(images), -1) if flat else images[:, None]
            if parsed("shuffle", shuffle, bool):
                np.random.default_rng(count("seed", seed, 0)).shuffle(self._order)
        super().__init__(self._epochs.batch_size)
        self._describe(data_name, self._images.shape[1:], self._dtype, label_name, (), self._dtype)
        self.reset()

    def reset(self) -> None:
        self._epochs.start(self._order)

    def _next_batch(self) -> DataBatch | None:
        if (selection := self._epochs.take()) is None:
            return None
        rows, pad = selection
        images = self._images[rows].astype(self._dtype) / 256
        return self._batch(images, self._labels[rows].astype(self._dtype), pad, rows)


def _check_counts(data_path: FilePath, data: Array, label_path: FilePath, labels: Array) -> None:
    if len(data) != len(labels):
        raise BadValue(
            f"{data_path!s} has {len(data)} examples, but {label_path!s} has {len(labels)} labels"
        )


def _read_ubyte(path: FilePath, rank: int) -> Array:
    with reading(path) as file:
        content, start = file.read(), 4 + 4 * rank
        refuse_lfs_pointer(content)
        if content.startswith(b"\x1f\x8b"):
            raise MXNetError("the file is compressed; run `gunzip` on it")
        if content[:4] != bytes([0, 0, 8, rank]) or len(content) < start:
            raise MXNetError(f"not an idx{rank}-ubyte file")
        shape = struct.unpack_from(f">{rank}I", content, 4)
        if len(content) - start != math.prod(shape) or not all(shape):
            raise MXNetError(
                f"truncated or damaged: {len(content) - start} bytes for shape {shape}"
            )
        return np.frombuffer(content, np.uint8, offset=start).reshape(shape)
