"""`NDArrayIter`: batches from arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.errors import BadValue, blame, check_choice
from addback.io.arguments import count, part_of
from addback.io.protocol import DataDesc, DataIter
from addback.io.sources import Named, sliced
from addback.io.utils import _getdata_by_idx, _init_data
from addback.ndarray.array import NDArray
from addback.ndarray.invoke import call


class NDArrayIter(DataIter):
    """Batches along the first axis of an array, a list of arrays or a dict of them.

    NumPy arrays become float32, unless that would round an integer or a column of whole numbers;
    they then become float64, or int64. NDArrays keep their dtype. A last batch that is short is
    filled from the start ("pad"), dropped ("discard") or kept for the next epoch ("roll_over").
    `shuffle` draws from `np.random`, as in MXNet. Of `num_parts` consecutive parts of the
    examples, only `part_index` is read. A CSR array, or a sparse one of SciPy's, keeps its dtype
    and gives CSR batches. A dataset of h5py's is read a batch at a time.

    Subclasses find MXNet's state: `data` and `label` are pairs of a name and an array, in this
    epoch's order, and `cursor` is the row where the current batch starts.
    """

    def __init__(
        self,
        data: Any,
        label: Any = None,
        batch_size: int = 1,
        shuffle: bool = False,
        last_batch_handle: str = "pad",
        data_name: str = "data",
        label_name: str = "softmax_label",
        layout: str = "NCHW",
        *,
        num_parts: int = 1,
        part_index: int = 0,
    ) -> None:
        with blame("NDArrayIter"):
            if DataDesc.get_batch_axis(layout) != 0:
                raise BadValue(f"layout is {layout!r}, but batches are cut along the first axis")
            check_choice("last_batch_handle", last_batch_handle, ("pad", "discard", "roll_over"))
            super().__init__(count("batch_size", batch_size))
            self.data = _init_data(data, False, data_name)
            self.label = _init_data(label, True, label_name)
            lengths = [(name, len(values)) for name, values in self.data + self.label]
            if len({length for _, length in lengths}) > 1:
                raise BadValue(f"the arrays differ in their number of examples: {dict(lengths)}")
            part = part_of(lengths[0][1], num_parts, part_index)
        self.shuffle, self.last_batch_handle, self.layout = shuffle, last_batch_handle, layout
        self.num_data, self.num_source = len(part), len(lengths)
        self.idx = np.arange(self.num_data)
        self.data_list = [values for _, values in self.data + self.label]
        if len(part) < lengths[0][1]:
            self._reorder(part)
        self.cursor = -self.batch_size
        # The examples that roll over, and how many of them still wait for their batch.
        self._cache_data: list[NDArray] = []
        self._cache_label: list[NDArray] = []
        self._waiting = 0
        self.reset()

    @property
    def provide_data(self) -> list[DataDesc]:
        return self._describe(self.data, self.layout)

    @property
    def provide_label(self) -> list[DataDesc]:
        return self._describe(self.label, "NCHW")

    def reset(self) -> None:
        if self.shuffle:
            self._shuffle_data()
        self.cursor = -self.batch_size - self._waiting

    def hard_reset(self) -> None:
        """Start the next epoch without the examples that would roll over."""
        self._waiting = 0
        self.reset()

    def iter_next(self) -> bool:
        self.cursor += self.batch_size
        if (left := self.num_data - self.cursor) <= 0:
            return False
        self._waiting = 0
        if left >= self.batch_size or self.last_batch_handle == "pad":
            return True
        if self.last_batch_handle == "roll_over":
            self._cache_data = self._batchify(self.data)
            self._cache_label = self._batchify(self.label)
            self._waiting = left
        return False

    def getdata(self) -> Any:
        return self._batchify(self.data)

    def getlabel(self) -> Any:
        return self._batchify(self.label)

    def getpad(self) -> Any:
        if self.cursor < 0:
            return -self.cursor  # MXNet counts rolled-over examples as `pad`
        missing = max(self.cursor + self.batch_size - self.num_data, 0)
        return missing if self.last_batch_handle == "pad" else 0

    def _getdata(
        self, data_source: Named, start: int | None = None, end: int | None = None
    ) -> list[NDArray]:
        return [sliced(values, slice(start, end)) for _, values in data_source]

    def _batchify(self, data_source: Named) -> list[NDArray]:
        """The current batch of `data` or `label`."""
        start, end, total = self.cursor, self.cursor + self.batch_size, self.num_data
        if end <= 0 or start >= total:
            raise BadValue("there is no current batch; call iter_next() first")
        parts = [self._getdata(data_source, max(start, 0), min(end, total))]
        if start < 0:
            parts.insert(0, self._cache_data if data_source is self.data else self._cache_label)
        if self.last_batch_handle == "pad":
            for missing in range(end - total, 0, -total):
                parts.append(self._getdata(data_source, 0, min(missing, total)))
        if len(parts) == 1:
            return parts[0]
        return [call(NDArray, "Concat", *pieces, dim=0) for pieces in zip(*parts, strict=True)]

    def _shuffle_data(self) -> None:
        # Shuffles compound as MXNet's do, so that one NumPy seed gives the same batches.
        np.random.shuffle(self.idx)
        self._reorder(self.idx)

    def _reorder(self, rows: Any) -> None:
        self.data, self.label = _getdata_by_idx(self.data, rows), _getdata_by_idx(self.label, rows)
        self.data_list = [values for _, values in self.data + self.label]

    def _describe(self, arrays: Named, layout: str) -> list[DataDesc]:
        return [DataDesc(n, (self.batch_size, *a.shape[1:]), a.dtype, layout) for n, a in arrays]
