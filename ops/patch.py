"""A result of a NumPy reference that is zero but for a part, and costs only that part to add."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.types import Array, Shape


class Patch:
    """Zeros of `shape`, with `values` at `key`. With `repeats`, the key may select an element
    several times, and it gets the sum."""

    def __init__(
        self, shape: Shape, key: tuple[Any, ...], values: Array, repeats: bool = False
    ) -> None:
        self.shape, self.key, self.values, self.repeats = shape, key, values, repeats

    def store(self, target: Array, adds: bool) -> None:
        """`target` is contiguous, and has as many elements as `shape`."""
        target = target.reshape(self.shape)
        if not adds:
            target.fill(0)
        if self.repeats:
            np.add.at(target, self.key, self.values)
        elif adds:
            target[self.key] += self.values.astype(target.dtype, copy=False)
        else:
            target[self.key] = self.values

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        whole = np.empty(self.shape, self.values.dtype)
        self.store(whole, adds=False)
        return whole if dtype is None else whole.astype(dtype)
