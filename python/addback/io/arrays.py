"""`NDArrayIter`: batches from arrays in memory."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from addback.core.errors import BadValue, blame
from addback.core.exact import exact_dtype, unrounded
from addback.core.types import Array
from addback.io.arguments import part_of
from addback.io.epochs import Epochs
from addback.io.protocol import BatchIter, DataBatch, DataDesc
from addback.io.sparse_batches import rows_of_array
from addback.ndarray.array import NDArray
from addback.ndarray.creation import array, from_numpy
from addback.ndarray.sparse_creation import is_scipy_sparse

Named = list[tuple[str, NDArray]]


class NDArrayIter(BatchIter):
    """Batches along the first axis of an array, a list of arrays or a dict of them.

    NumPy arrays become float32, unless that would round an integer or a column of whole numbers;
    they then become float64, or int64. NDArrays keep their dtype. A last batch that is short is
    filled from the start ("pad"), dropped ("discard") or kept for the next epoch ("roll_over").
    `shuffle` draws from `np.random`, as in MXNet. Of `num_parts` consecutive parts of the
    examples, only `part_index` is read. A CSR array, or a sparse one of SciPy's, keeps its dtype
    and gives CSR batches.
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
            self._epochs = Epochs(batch_size, last_batch_handle)
            self.data, self.label = _named(data, data_name), _named(label, label_name)
            if not self.data:
                raise BadValue("data holds no arrays")
            lengths = [(name, len(values)) for name, values in self.data + self.label]
            if len({length for _, length in lengths}) > 1:
                raise BadValue(f"the arrays differ in their number of examples: {dict(lengths)}")
            self._order = part_of(lengths[0][1], num_parts, part_index)
        super().__init__(self._epochs.batch_size)
        self.shuffle, self.last_batch_handle, self.layout = shuffle, last_batch_handle, layout
        self.num_data = len(self._order)
        self.idx = np.arange(self.num_data)
        self.reset()

    @property
    def provide_data(self) -> list[DataDesc]:
        return self._describe(self.data, self.layout)

    @property
    def provide_label(self) -> list[DataDesc]:
        return self._describe(self.label, "NCHW")

    def reset(self) -> None:
        if self.shuffle:
            # Shuffles compound as MXNet's do, so that one NumPy seed gives the same batches.
            np.random.shuffle(self.idx)
            self._order = self._order[self.idx]
        self._epochs.start(self._order)

    def hard_reset(self) -> None:
        """Start the next epoch without the examples that would roll over."""
        self._epochs.forget()
        self.reset()

    def _next_batch(self) -> DataBatch | None:
        if (selection := self._epochs.take()) is None:
            return None
        rows, pad = selection
        return DataBatch(_gather(self.data, rows), _gather(self.label, rows), pad)

    def _describe(self, arrays: Named, layout: str) -> list[DataDesc]:
        return [DataDesc(n, (self.batch_size, *a.shape[1:]), a.dtype, layout) for n, a in arrays]


def _gather(arrays: Named, rows: Array) -> list[NDArray]:
    return [
        rows_of_array(x, rows) if x._spec.is_sparse else from_numpy(x._elements()[rows])
        for _, x in arrays
    ]


def _converted(source: Any) -> NDArray:
    if isinstance(source, NDArray):
        return source if source._spec.is_sparse else source._plain()
    if is_scipy_sparse(source):
        return array(source)
    try:
        values = unrounded(source)
        dtype = exact_dtype(values) if values.dtype.kind in "iufO" else None
    except BadValue:
        raise
    except (TypeError, ValueError):
        return array(source)  # which says why these are no numbers
    return array(values, dtype=dtype)


def _named(source: Any, name: str) -> Named:
    if source is None:
        return []
    if not isinstance(source, list | tuple | Mapping):
        source = [source]
    if isinstance(source, Mapping):
        pairs = sorted(source.items())
    elif len(source) == 1:
        pairs = [(name, source[0])]
    else:
        pairs = [(f"_{i}_{name}", values) for i, values in enumerate(source)]
    named = []
    for key, values in pairs:
        with blame(key):
            values = _converted(values)
            if not values.ndim:
                raise BadValue("expected an array of examples, got a single number")
        named.append((key, values))
    return named
