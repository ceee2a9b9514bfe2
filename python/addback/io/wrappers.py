"""Iterators around other iterators."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from addback.core.errors import BadValue, blame
from addback.io.arguments import count
from addback.io.background import Background
from addback.io.protocol import BatchIter, DataBatch, DataDesc
from addback.io.tables import CSVIter

Renames = Sequence[Mapping[str, str]] | None


class ResizeIter(BatchIter):
    """`size` batches an epoch from `data_iter`, which starts again whenever it ends."""

    def __init__(self, data_iter: Any, size: int, reset_internal: bool = True) -> None:
        super().__init__(data_iter.batch_size)
        self.data_iter, self.reset_internal = data_iter, reset_internal
        self.size, self.cur = count("size", size, 0), 0
        self.provide_data, self.provide_label = data_iter.provide_data, data_iter.provide_label
        if hasattr(data_iter, "default_bucket_key"):
            self.default_bucket_key = data_iter.default_bucket_key

    def reset(self) -> None:
        self.cur = 0
        if self.reset_internal:
            self.data_iter.reset()

    def _next_batch(self) -> DataBatch | None:
        if self.cur == self.size:
            return None
        if (batch := _advance(self.data_iter)) is None:
            self.data_iter.reset()
            if (batch := _advance(self.data_iter)) is None:
                raise BadValue("ResizeIter: data_iter gives no batches")
        self.cur += 1
        return batch


class PrefetchingIter(BatchIter):
    """Joins the batches of one or more iterators, each read one batch ahead by a thread.

    `rename_data` and `rename_label` give a dict from old names to new for each iterator.
    """

    def __init__(self, iters: Any, rename_data: Renames = None, rename_label: Renames = None):
        self.iters = list(iters) if isinstance(iters, list | tuple) else [iters]
        if not self.iters:
            raise BadValue("PrefetchingIter: iters is empty")
        tables = [source._table for source in self.iters if isinstance(source, CSVIter)]
        with blame("PrefetchingIter"):
            for table in tables[1:]:
                tables[0].check_aligned(table)
        self.provide_data = _renamed([i.provide_data for i in self.iters], rename_data)
        self.provide_label = _renamed([i.provide_label for i in self.iters], rename_label)
        super().__init__(self.provide_data[0][1][0])
        if hasattr(self.iters[0], "default_bucket_key"):
            self.default_bucket_key = self.iters[0].default_bucket_key
        self._renames = rename_data, rename_label
        self._background = Background(len(self.iters))
        self._fetch()

    def reset(self) -> None:
        self._background.clear()
        for source in self.iters:
            source.reset()
        self._fetch()

    def _fetch(self) -> None:
        for source in self.iters:
            self._background.submit(_advance, source)

    def _next_batch(self) -> DataBatch | None:
        if not self._background:
            return None
        try:
            batches = [self._background.take() for _ in self.iters]
        except Exception:
            self._background.clear()
            self._fetch()  # so that an error is not followed by what looks like the end
            raise
        if all(batch is None for batch in batches):
            return None
        if any(batch is None or batch.pad != batches[0].pad for batch in batches):
            raise BadValue("PrefetchingIter: the iterators differ in their number of examples")
        self._fetch()
        data = [b.provide_data or i.provide_data for b, i in zip(batches, self.iters)]
        label = [b.provide_label or i.provide_label for b, i in zip(batches, self.iters)]
        return DataBatch(
            [array for batch in batches for array in batch.data],
            [array for batch in batches for array in batch.label or ()],
            batches[0].pad,
            batches[0].index,
            batches[0].bucket_key,
            _renamed(data, self._renames[0]),
            _renamed(label, self._renames[1]),
        )


def _advance(source: Any) -> DataBatch | None:
    try:
        batch: DataBatch = source.next()
    except StopIteration:
        return None
    return batch


def _renamed(descriptions: Sequence[Any], renames: Renames) -> list[Any]:
    if renames is None:
        return [desc for descs in descriptions for desc in descs or ()]
    if len(renames) != len(descriptions):
        raise BadValue(f"PrefetchingIter: {len(renames)} renamings for {len(descriptions)} iters")
    return [
        DataDesc(names.get(desc[0], desc[0]), desc[1], **getattr(desc, "__dict__", {}))
        for names, descs in zip(renames, descriptions)
        for desc in descs or ()
    ]
