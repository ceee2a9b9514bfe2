"""Joining samples into a batch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from addback.core.context import Context
from addback.core.errors import BadValue
from addback.ndarray.array import NDArray
from addback.ndarray.creation import array
from addback.ndarray.invoke import call
from addback.ndarray.kinds import in_mode

Batchify = Callable[[list[Any]], Any]

_ADVICE = "give the DataLoader a batchify_fn that can"


def default_batchify_fn(data: Sequence[Any]) -> Any:
    """The samples, stacked along a new first axis. Tuples give a list of arrays."""
    if not len(data):
        raise BadValue("a batch needs at least one sample")
    if isinstance(data[0], NDArray):
        return in_mode(call(NDArray, "stack", *data))
    if isinstance(data[0], tuple):
        if len(counts := {len(sample) for sample in data}) > 1:
            raise BadValue(f"cannot stack samples of {sorted(counts)} parts; {_ADVICE}")
        return [default_batchify_fn(parts) for parts in zip(*data)]
    try:
        values = np.asarray(data)
    except ValueError as error:
        raise BadValue(f"cannot stack samples of different shapes; {_ADVICE}") from error
    if values.dtype.kind not in "biuf":
        raise BadValue(f"cannot stack samples of type {type(data[0]).__name__}; {_ADVICE}")
    return in_mode(array(values, dtype=values.dtype))


def default_mp_batchify_fn(data: Sequence[Any]) -> Any:
    """`default_batchify_fn`, with the arrays on the context "cpu_shared"."""
    shared = Context("cpu_shared")
    return _each_array(default_batchify_fn(data), lambda new: new._placed(shared))


def _as_in_context(data: Any, ctx: Context) -> Any:
    """A batch with its arrays on that context."""
    return _each_array(data, lambda x: x.as_in_context(ctx))


def _each_array(batch: Any, change: Callable[[NDArray], NDArray]) -> Any:
    if isinstance(batch, list | tuple):
        parts = [_each_array(part, change) for part in batch]
        return batch._make(parts) if hasattr(batch, "_make") else parts  # a named tuple stays one
    return change(batch) if isinstance(batch, NDArray) else batch


def load_batch(dataset: Any, batchify_fn: Batchify, indices: Sequence[Any]) -> Any:
    try:
        return batchify_fn([dataset[index] for index in indices])
    except StopIteration as error:  # which the loop over the loader would take for its end
        raise RuntimeError("the dataset or batchify_fn raised StopIteration") from error
