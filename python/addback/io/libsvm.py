"""`LibSVMIter`: CSR batches from a text file."""

from __future__ import annotations

from collections import deque
from typing import Any

import numpy as np

from addback._formats.libsvm import Features, read_libsvm
from addback.core.errors import BadValue, blame, check_choice
from addback.core.files import FilePath
from addback.core.types import Array, DType, as_dtype
from addback.io.arguments import (
    count,
    label_axes,
    parsed,
    part_of,
    refuse_others,
    sizes,
)
from addback.io.epochs import Rounds, Selection
from addback.io.protocol import DataBatch, FileIter
from addback.io.sparse_batches import rows_of_file
from addback.ndarray.creation import from_numpy


class LibSVMIter(FileIter):
    """CSR batches from a file of lines `label index:value ...`, whose indices rise from 0.

    The labels are dense: one on each line, or as many as `label_shape` says, joined by commas.
    With `label_libsvm` they are instead the features of that file, as a CSR array. A short last
    batch is filled from the start, and with `round_batch` the next epoch goes on from there.
    Without `dtype`, numbers are float32, or float64 if that would round a column of whole numbers.
    """

    def __init__(
        self,
        *,
        data_libsvm: FilePath,
        data_shape: Any,
        batch_size: int,
        label_libsvm: FilePath | None = None,
        label_shape: Any = (1,),
        round_batch: bool = True,
        dtype: Any = None,
        data_name: str = "data",
        label_name: str = "softmax_label",
        num_parts: int = 1,
        part_index: int = 0,
        **kwargs: Any,
    ) -> None:
        with blame("LibSVMIter"):
            refuse_others(kwargs, ("prefetch_buffer", "ctx"), {"shuffle": False})
            if dtype is not None:
                dtype = as_dtype(dtype)
                check_choice("dtype", dtype.name, ("float32", "float64", "int32", "int64"))
            super().__init__(count("batch_size", batch_size))
            width = self._width("data_shape", data_shape)
            label_width = self._width("label_shape", label_shape)
            self._labels: Array | Features
            if label_libsvm in (None, "NULL"):
                data = read_libsvm(data_libsvm, width, "data_shape", label_width, dtype)
                label_shape = label_axes((label_width,))
                self._labels = data.labels.reshape(-1, *label_shape)
                label_dtype: DType = data.labels.dtype
            else:
                if label_width == 1:
                    raise BadValue(
                        "with label_libsvm, the labels are that file's index:value pairs, so "
                        "label_shape must give their number of columns, which is more than 1"
                    )
                data = read_libsvm(data_libsvm, width, "data_shape", None, dtype)
                labels = read_libsvm(label_libsvm, label_width, "label_shape", None, dtype)
                if len(data.labels) != len(labels.labels):
                    raise BadValue(
                        f"{data_libsvm!s} has {len(data.labels)} examples, "
                        f"but {label_libsvm!s} has {len(labels.labels)} labels"
                    )
                self._labels, label_shape = labels.features, (label_width,)
                label_dtype = labels.features.values.dtype
            with blame(str(data_libsvm)):
                rows = part_of(len(data.labels), num_parts, part_index)
            self._rounds = Rounds(rows, batch_size, parsed("round_batch", round_batch, bool), None)
        self._data = data.features
        data_dtype = self._data.values.dtype
        self._describe(data_name, (width,), data_dtype, label_name, label_shape, label_dtype)
        self._plan: deque[Selection] = deque()
        self.reset()

    def reset(self) -> None:
        self._plan = deque(self._rounds.next_epoch(finished=not self._plan))

    def _next_batch(self) -> DataBatch | None:
        if not self._plan:
            return None
        rows, pad = self._plan.popleft()
        if isinstance(self._labels, Features):
            labels = rows_of_file(self._labels, rows)
        else:
            labels = from_numpy(self._labels[rows])
        return DataBatch([rows_of_file(self._data, rows)], [labels], pad, rows.astype(np.uint64))

    def _width(self, name: str, value: Any) -> int:
        shape = sizes(name, value)
        if len(shape) != 1:
            raise BadValue(f"{name} is {shape}, expected one size: the number of columns")
        if shape[0] * self.batch_size >= 2**63:
            raise BadValue(f"{name} is {shape}, so a batch would have 2**63 elements or more")
        return shape[0]
