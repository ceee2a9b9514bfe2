"""An executor's arrays by name, and copying values into them."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, Self

import numpy as np

from addback.core import _native
from addback.core.errors import MXNetError, blame
from addback.core.exact import lost_id
from addback.core.types import FLOAT16, FLOAT32, Array, DType
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.tape import modes
from addback.ndarray.conversion import host_array

Assignment = tuple[str, NDArray, Any]  # what to call it in an error, the target, the value


class BoundArrays(dict[str, Any]):
    """Assigning to a name copies into the bound array, since the executor would not see another."""

    def __setitem__(self, name: str, value: Any) -> None:
        self.update({name: value})

    def update(self, *args: Any, **kwargs: Any) -> None:
        assign_all(self.paired_with(dict(*args, **kwargs), "bound array"))

    def __ior__(self, values: Any) -> Self:  # type: ignore[override, misc]
        self.update(values)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def paired_with(
        self, values: Mapping[str, Any], kind: str, allow_extra: bool = False
    ) -> list[Assignment]:
        extra = [name for name in values if self.get(name) is None]
        if extra and not allow_extra:
            raise MXNetError(f"{extra[0]!r} is no {kind} of this executor")
        return [(f"{kind} {n!r}", self[n], v) for n, v in values.items() if self.get(n) is not None]


def assign_all(assignments: Sequence[Assignment]) -> None:
    """Copy each value, as it is now, into its target, after checking them all."""
    pairs = []
    for what, target, value in assignments:
        if not isinstance(value, NDArray | np.ndarray):
            raise MXNetError(f"{what} is a {type(value).__name__}, expected an NDArray or ndarray")
        if value.shape != target.shape:
            raise MXNetError(f"{what} has shape {value.shape}, but {target.shape} is bound")
        if isinstance(value, np.ndarray):
            with blame(what):
                value = host_array(value, target._spec.dtype)
        if value is not target and (lost := rounded_integer(value, target._spec.dtype)) is not None:
            raise MXNetError(
                f"{what} holds the integer {lost}, which the bound {target._spec.dtype} array "
                "would change; bind it with a dtype that holds it, or cast it first"
            )
        if value is not target:
            pairs.append((target, value))
    if pairs:
        with modes(recording=False):
            for target, value in _apart_from_targets(pairs) if len(pairs) > 1 else pairs:
                target[...] = value


def rounded_integer(value: NDArray | Array, dtype: DType) -> int | None:
    """An element that a cast to `dtype` would change, if all are integers, as ids are."""
    given = np.dtype(value.dtype)
    if given == dtype or given in (FLOAT32, FLOAT16) or dtype.kind == "b":
        return None
    if isinstance(value, NDArray):
        value = value._entries().values if value._spec.is_sparse else value._elements()
    lost = lost_id(value.reshape(-1), dtype)
    return lost if isinstance(lost, int) else None


def _apart_from_targets(pairs: list[tuple[NDArray, Any]]) -> list[tuple[NDArray, Any]]:
    """With a copy of each value that lies in a target, as when two arguments are swapped."""
    starts, ends = zip(*sorted(_addresses(target) for target, _ in pairs))
    reach = list(accumulate(ends, max, initial=0))  # of the first 0, 1, 2, ... targets

    def is_at_risk(value: Any) -> bool:
        start, end = _addresses(value)
        return bool(reach[bisect_left(starts, end)] > start)

    return [(target, value.copy() if is_at_risk(value) else value) for target, value in pairs]


def _addresses(array: NDArray | Array) -> tuple[int, int]:
    """Bounds on the bytes that an array occupies."""
    if isinstance(array, NDArray):
        start = _native.address(array)
        return start, start + array._spec.nbytes
    first, spans = array.ctypes.data, [(n - 1) * s for n, s in zip(array.shape, array.strides)]
    below, above = sum(s for s in spans if s < 0), sum(s for s in spans if s > 0)
    return first + below, first + above + array.itemsize
