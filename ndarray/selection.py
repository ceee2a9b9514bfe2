"""Reaching a few elements of an array in any layout, without reordering all of it."""

from __future__ import annotations

import math

import numpy as np

from addback.core import tags
from addback.core.spec import Excerpt
from addback.core.types import Array, Shape
from addback.ndarray.handle import Handle
from addback.ndarray.keys import Key, axes_used

# About how many elements a reorder moves while NumPy reaches one, by strides or by its offset.
STRIDED_COST, BLOCKED_COST = 4, 32


def is_few(array: Handle, key: Key) -> bool:
    """Whether a checked key selects so few elements that `located` beats a reorder."""
    hollow = np.empty(array.shape, np.dtype([]))  # elements of no bytes, so nothing is allocated
    cost = STRIDED_COST if array._has_strides() else BLOCKED_COST
    return bool(hollow[key].size * cost < array._spec.size)


def located(array: Handle, key: Key) -> tuple[Array, Key]:
    """A NumPy view of the array's memory, and the key that selects the same elements there."""
    if array._has_strides():
        return array._with_strides(array._stored()), key
    spec = array._spec
    base, start = spec.layout if isinstance(spec.layout, Excerpt) else (spec, 0)
    positions = start + _selected_positions(key, spec.shape)
    return array._stored(), (tags.offsets_of(positions, base.shape, str(base.tag)), ...)


def _selected_positions(key: Key, shape: Shape) -> Array:
    """`np.arange(size).reshape(shape)[key]` for a checked key, at the cost of what it selects."""
    skipped, axis = len(shape) - sum(map(axes_used, key)), 0
    total: Array = np.broadcast_to(np.intp(0), shape)[key].copy()

    def add(axis: int, indices: Array, key: Key) -> None:
        """The share of one axis. NumPy places it, from a stand-in that holds only `indices`."""
        later = shape[axis + 1 :]
        column = (indices * math.prod(later)).reshape(-1, *[1] * len(later))
        np.add(total, np.broadcast_to(column, (*shape[:axis], indices.size, *later))[key], total)

    for at, item in enumerate(key):
        before, after = key[:at], key[at + 1 :]
        if item is ...:
            for whole in range(axis, axis + skipped):
                add(whole, np.arange(shape[whole]), key)
        elif isinstance(item, slice):
            add(axis, np.arange(*item.indices(shape[axis])), (*before, slice(None), *after))
        elif isinstance(item, np.ndarray):
            add(axis, item, (*before, np.arange(item.size).reshape(item.shape), *after))
        elif item is not None:
            add(axis, np.array(item), (*before, 0, *after))
        axis += skipped if item is ... else axes_used(item)
    return total
