"""An executor's arrays by name, and copying values into them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.ndarray.array import NDArray
from addback.ndarray.tape import modes

Assignment = tuple[str, NDArray, Any]  # what to call it in an error, the target, the value


class BoundArrays(dict[str, Any]):
    """Assigning to a name copies into the bound array, since the executor would not see another."""

    def __setitem__(self, name: str, value: Any) -> None:
        self.update({name: value})

    def update(self, *args: Any, **kwargs: Any) -> None:
        assign_all(self.paired_with(dict(*args, **kwargs), "bound array"))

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
    """Copy each value into its target, after checking them all."""
    for what, target, value in assignments:
        if not isinstance(value, NDArray | np.ndarray):
            raise MXNetError(f"{what} is a {type(value).__name__}, expected an NDArray or ndarray")
        if value.shape != target.shape:
            raise MXNetError(f"{what} has shape {value.shape}, but {target.shape} is bound")
    if assignments:
        with modes(recording=False):
            for _, target, value in assignments:
                if value is not target:
                    target[...] = value
