"""Calibration data as batches of named arrays, from an iterator of `mx.io` or a data loader."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from addback.core.errors import BadValue
from addback.core.nesting import flatten
from addback.executor.nodes.propagation import listing
from addback.io.protocol import DataBatch, DataDesc
from addback.ndarray.array import NDArray
from addback.ndarray.creation import array

Batch = dict[str, NDArray]


class CalibrationData:
    """`first` is the first batch's list of data, which may end in labels if a loader gave it."""

    def __init__(self, source: Any, limit: int | None) -> None:
        if not isinstance(source, Iterable) or isinstance(source, NDArray | np.ndarray | str):
            raise BadValue(
                f"calibration needs calib_data, a DataIter or a DataLoader; got a "
                f"{type(source).__name__}"
            )
        if limit is not None and limit < 1:
            raise BadValue(f"num_calib_examples is {limit}, expected at least 1")
        rest = iter(source)
        first = next(rest, None)
        if first is None and hasattr(source, "reset"):  # as after an evaluation
            source.reset()
            first = next(rest := iter(source), None)
        if first is None:
            raise BadValue("calib_data has no batch")
        self._source, self._limit, self._items = source, limit, chain([first], rest)
        self.first = _data(first)

    def batches(self, data_names: Sequence[str], label_names: Sequence[str]) -> Iterator[Batch]:
        """Each batch once. Its real examples are repeated over its padding, and past the limit."""
        left = self._limit
        for item in self._items:
            named = self._named(item, data_names, label_names)
            sizes = [x.shape[axis] for x, axis in named.values() if 0 <= axis < x.ndim]
            size = sizes[0] if sizes else 1
            pad = item.pad if isinstance(item, DataBatch) else None
            real = min(size - (pad or 0), left or size)
            if real > 0:
                yield {name: _refilled(*pair, real, size) for name, pair in named.items()}
                if left is not None and not (left := left - real):
                    return

    def _named(
        self, item: Any, data_names: Sequence[str], label_names: Sequence[str]
    ) -> dict[str, tuple[NDArray, int]]:
        """Each array with its batch axis."""
        arrays = [x for x in flatten(_data(item), NDArray, "a batch")[0] if x is not None]
        if len(arrays) < len(data_names):
            raise BadValue(f"a batch has {len(arrays)} arrays for the inputs {listing(data_names)}")
        if not isinstance(item, DataBatch):
            return {name: (x, 0) for name, x in zip([*data_names, *label_names], arrays)}
        named: dict[str, tuple[NDArray, int]] = {}
        groups = ("data", data_names, arrays), ("label", label_names, _as_arrays(item.label or []))
        for kind, names, values in groups:
            key = f"provide_{kind}"
            descs = getattr(item, key) or getattr(self._source, key, None) or []
            own = [desc[0] for desc in descs]
            axes = [DataDesc.get_batch_axis(getattr(desc, "layout", None)) for desc in descs]
            pairs = zip(values, axes or [0] * len(values))
            named.update(zip(own if own and set(names) <= set(own) else names, pairs))
        return named


def _data(item: Any) -> list[Any]:
    found = _as_arrays(item.data if isinstance(item, DataBatch) else item)
    return found if isinstance(found, list) else [found]


def _as_arrays(nested: Any) -> Any:
    if isinstance(nested, list | tuple):
        return list(map(_as_arrays, nested))
    if isinstance(nested, np.ndarray):
        return array(nested, dtype=np.float32 if nested.dtype == np.float64 else nested.dtype)
    return nested


def _refilled(values: NDArray, axis: int, real: int, size: int) -> NDArray:
    if real == size or not 0 <= axis < values.ndim or values.shape[axis] != size:
        return values
    return array(values.asnumpy().take(np.arange(size) % real, axis), dtype=values.dtype)
