"""What an iterator is, and what it gives."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from addback.core.errors import BadType, BadValue
from addback.core.types import Array, Shape
from addback.ndarray.creation import from_numpy


class DataDesc(namedtuple("DataDesc", ["name", "shape"])):
    """An input's name and shape, as a pair, with its dtype and layout as attributes."""

    dtype: Any = np.float32
    layout: str | None

    def __new__(
        cls, name: str, shape: Sequence[int], dtype: Any = None, layout: str | None = "NCHW"
    ) -> Self:
        desc = super().__new__(cls, name, shape)
        desc.layout = layout
        if dtype is not None:
            desc.dtype = dtype
        return desc

    @property
    def _stated_dtype(self) -> Any:
        """None if it has float32 by default, which gives way to what a variable declares."""
        return vars(self).get("dtype")

    def __repr__(self) -> str:
        return f"DataDesc[{self.name},{self.shape},{self.dtype},{self.layout}]"

    @staticmethod
    def get_batch_axis(layout: str | None) -> int:
        """The position of "N" in `layout`: 0 without a layout, and -1 without an "N"."""
        return 0 if layout is None else layout.find("N")

    @staticmethod
    def get_list(
        shapes: Iterable[tuple[str, Sequence[int]]], types: Iterable[tuple[str, Any]] | None
    ) -> list[DataDesc]:
        """Descriptions from pairs of name and shape, and optionally of name and dtype."""
        if types is None:
            return [DataDesc(name, shape) for name, shape in shapes]
        dtypes = dict(types)
        return [DataDesc(name, shape, dtypes[name]) for name, shape in shapes]


class DataBatch:
    """Lists of data and label arrays. The last `pad` examples only fill the batch."""

    def __init__(
        self,
        data: Any,
        label: Any = None,
        pad: int | None = None,
        index: Any = None,
        bucket_key: Any = None,
        provide_data: Any = None,
        provide_label: Any = None,
    ) -> None:
        for name, arrays in (("data", data), ("label", label)):
            if arrays is not None and not isinstance(arrays, list | tuple):
                raise BadType(f"{name} is a {type(arrays).__name__}, expected a list of arrays")
        self.data = data
        self.label = label
        self.pad = pad
        self.index = index
        self.bucket_key = bucket_key
        self.provide_data = provide_data
        self.provide_label = provide_label

    def __str__(self) -> str:
        data = [array.shape for array in self.data]
        label = [array.shape for array in self.label] if self.label else None
        return f"{type(self).__name__}: data shapes: {data} label shapes: {label}"


class DataIter:
    """The base of iterators. Override `next`, or else `iter_next` and the `get` methods."""

    provide_data: Any
    provide_label: Any

    def __init__(self, batch_size: int = 0) -> None:
        self.batch_size = batch_size

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> DataBatch:
        return self.next()

    def reset(self) -> None:
        """Start the next epoch."""

    def next(self) -> DataBatch:
        """The next batch. Raises StopIteration at the end of an epoch."""
        if not self.iter_next():
            raise StopIteration
        return DataBatch(self.getdata(), self.getlabel(), self.getpad(), self.getindex())

    def iter_next(self) -> bool:
        """Move to the next batch, and say whether there is one."""
        return False

    def getdata(self) -> Any:
        """The data of the current batch."""

    def getlabel(self) -> Any:
        """The labels of the current batch."""

    def getindex(self) -> Any:
        """The numbers of the current batch's examples, if they are known."""

    def getpad(self) -> Any:
        """How many examples only fill the current batch."""


class BatchIter(DataIter):
    """An iterator that makes a whole batch at once, and answers the `get` methods from it."""

    current_batch: DataBatch | None = None

    def _next_batch(self) -> DataBatch | None:
        raise NotImplementedError

    def iter_next(self) -> bool:
        self.current_batch = self._next_batch()
        return self.current_batch is not None

    def next(self) -> DataBatch:
        if not self.iter_next():
            raise StopIteration
        return self._current()

    def getdata(self) -> Any:
        return self._current().data

    def getlabel(self) -> Any:
        return self._current().label

    def getindex(self) -> Any:
        return self._current().index

    def getpad(self) -> Any:
        return self._current().pad

    def _current(self) -> DataBatch:
        if self.current_batch is None:
            raise BadValue("there is no current batch; call iter_next() first")
        return self.current_batch


class FileIter(BatchIter):
    """An iterator of one data array and one label array, which `getdata` and `getlabel` give."""

    def getdata(self) -> Any:
        return super().getdata()[0]

    def getlabel(self) -> Any:
        return super().getlabel()[0]

    def _describe(
        self, name: str, shape: Shape, dtype: Any, label: str, label_shape: Shape, label_dtype: Any
    ) -> None:
        rows = self.batch_size
        self.provide_data = [DataDesc(name, (rows, *shape), np.dtype(dtype).type)]
        self.provide_label = [DataDesc(label, (rows, *label_shape), np.dtype(label_dtype).type)]

    @staticmethod
    def _batch(data: Array, labels: Array, pad: int, index: Array) -> DataBatch:
        return DataBatch([from_numpy(data)], [from_numpy(labels)], pad, index.astype(np.uint64))
