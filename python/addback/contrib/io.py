"""`mx.contrib.io`: the batches of a data loader, for a `Module`."""

from __future__ import annotations

from typing import Any

from addback.core.errors import BadValue
from addback.core.missing import explain_missing
from addback.io import DataBatch, DataDesc
from addback.io.protocol import BatchIter
from addback.ndarray.array import NDArray
from addback.ndarray.creation import zeros

__all__ = ["DataLoaderIter"]


class DataLoaderIter(BatchIter):
    """`loader` gives pairs of data and labels. A batch shorter than the first is padded with 0."""

    def __init__(
        self,
        loader: Any,
        data_name: str = "data",
        label_name: str = "softmax_label",
        dtype: Any = "float32",
    ) -> None:
        if (first := next(iter(loader), None)) is None:
            raise BadValue("the loader has no batch")
        data, label = first
        super().__init__(len(data))
        self._loader, self.dtype = loader, dtype
        self.provide_data = [DataDesc(data_name, data.shape, dtype)]
        self.provide_label = [DataDesc(label_name, label.shape, dtype)]
        self.reset()

    def reset(self) -> None:
        self._pairs = iter(self._loader)

    def _next_batch(self) -> DataBatch | None:
        if (pair := next(self._pairs, None)) is None:
            return None
        data, label = pair
        pad = max(self.batch_size - len(data), 0)
        return DataBatch([self._padded(data, pad)], [self._padded(label, pad)], pad)

    def _padded(self, rows: NDArray, pad: int) -> NDArray:
        whole = zeros((len(rows) + pad, *rows.shape[1:]), dtype=self.dtype)
        whole[: len(rows)] = rows
        return whole


explain_missing(globals())
