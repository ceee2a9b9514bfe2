"""`mx.gluon.data.dataset`: samples by index."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from addback.core.errors import BadAssumption, BadType
from addback.core.files import FilePath
from addback.core.missing import explain_missing
from addback.gluon.data.sampler import FilterSampler, Sampler
from addback.ndarray.array import NDArray
from addback.recordio import MXIndexedRecordIO

__all__ = ["ArrayDataset", "Dataset", "RecordFileDataset", "SimpleDataset"]


class Dataset:
    """A subclass defines `__getitem__` and `__len__`. A sample with several parts is a tuple."""

    def __getitem__(self, idx: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __getitem__")

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define __len__")

    def sample(self, sampler: Sampler) -> Dataset:
        """The samples of one epoch of `sampler`, in its order."""
        if not isinstance(sampler, Sampler):
            raise BadType(f"sampler is a {type(sampler).__name__}, expected a gluon.data.Sampler")
        # `iter`, since `list` would ask for a length, which the sampler need not have.
        return _SampledDataset(self, list(iter(sampler)))

    def filter(self, fn: Callable[[Any], Any]) -> Dataset:
        """The samples for which `fn` is true."""
        return self.sample(FilterSampler(fn, self))

    def take(self, count: int | None) -> Dataset:
        """At most the first `count` samples. None takes all."""
        if count is not None and count < 0:
            raise BadAssumption(f"count is {count}, expected 0 or more")
        return _SampledDataset(self, range(len(self))[:count])

    def shard(self, num_shards: int, index: int) -> Dataset:
        """One of `num_shards` runs of samples. The first ones may have one sample more."""
        if not 0 <= index < num_shards:
            raise BadAssumption(f"there is no shard {index} among {num_shards}")
        each, longer = divmod(len(self), num_shards)
        start, stop = (i * each + min(i, longer) for i in (index, index + 1))
        return _SampledDataset(self, range(start, stop))

    def transform(self, fn: Callable[..., Any], lazy: bool = True) -> Dataset:
        """`fn` of each sample, or of a tuple's parts: at every reading if `lazy`, else once now."""
        changed = _LazyTransformDataset(self, fn)
        return changed if lazy else SimpleDataset([changed[i] for i in range(len(changed))])

    def transform_first(self, fn: Callable[[Any], Any], lazy: bool = True) -> Dataset:
        """`transform` for the first part of each sample, which leaves the label alone."""
        return self.transform(partial(_on_first, fn), lazy)


class SimpleDataset(Dataset):
    """The items of a list, an array or the like."""

    def __init__(self, data: Any) -> None:
        self._data = data

    def __getitem__(self, idx: Any) -> Any:
        return self._data[idx]

    def __len__(self) -> int:
        return len(self._data)


class ArrayDataset(Dataset):
    """Sample i is a tuple with item i of each list, array or dataset, or the item of just one."""

    def __init__(self, *args: Any) -> None:
        lengths = [len(column) for column in args]
        if len(set(lengths)) != 1:
            raise BadAssumption(f"expected one or more arrays of the same length, got {lengths}")
        self._length = lengths[0]
        # An item of an NDArray has at least one axis, so labels would gain one in a batch.
        self._data = [x.asnumpy() if isinstance(x, NDArray) and x.ndim == 1 else x for x in args]

    def __getitem__(self, idx: Any) -> Any:
        parts = [column[idx] for column in self._data]
        return tuple(parts) if len(parts) > 1 else parts[0]

    def __len__(self) -> int:
        return self._length


class RecordFileDataset(Dataset):
    """The records of a `.rec` file as bytes, in the order of the `.idx` file beside it."""

    def __init__(self, filename: FilePath) -> None:
        self.filename = os.fsdecode(filename)
        self.idx_file = f"{os.path.splitext(self.filename)[0]}.idx"
        self._record = MXIndexedRecordIO(self.idx_file, self.filename, "r")

    def __getitem__(self, idx: Any) -> Any:
        key = self._record.keys[idx]
        return self._record.read_idx(key)

    def __len__(self) -> int:
        return len(self._record.keys)


class _DownloadedDataset(Dataset):
    """A subclass's `_get_data` sets `_data` and `_label`, from files in the folder `_root`."""

    _data: Any
    _label: Any

    def __init__(self, root: FilePath, transform: Callable[[Any, Any], Any] | None) -> None:
        self._root, self._transform = os.path.expanduser(os.fsdecode(root)), transform
        os.makedirs(self._root, exist_ok=True)
        self._get_data()

    def __getitem__(self, idx: Any) -> Any:
        sample = self._data[idx], self._label[idx]
        return sample if self._transform is None else self._transform(*sample)

    def __len__(self) -> int:
        return len(self._label)

    def _get_data(self) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define _get_data")


class _SampledDataset(Dataset):
    def __init__(self, dataset: Dataset, indices: Sequence[Any]) -> None:
        self._dataset, self._indices = dataset, indices

    def __getitem__(self, idx: Any) -> Any:
        return self._dataset[self._indices[idx]]

    def __len__(self) -> int:
        return len(self._indices)


class _LazyTransformDataset(SimpleDataset):
    def __init__(self, data: Any, fn: Callable[..., Any]) -> None:
        super().__init__(data)
        self._fn = fn

    def __getitem__(self, idx: Any) -> Any:
        sample = self._data[idx]
        return self._fn(*sample) if isinstance(sample, tuple) else self._fn(sample)


def _on_first(fn: Callable[[Any], Any], first: Any, *rest: Any) -> Any:
    return (fn(first), *rest) if rest else fn(first)


explain_missing(globals())
