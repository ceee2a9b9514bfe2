"""Index keys: checking them, and finding those that select one run of memory."""

from __future__ import annotations

import operator
from types import EllipsisType
from typing import Any, TypeAlias

import numpy as np

from addback.core.errors import BadIndex, out_of_memory
from addback.core.types import Array, Shape
from addback.ndarray.handle import Handle

Item: TypeAlias = int | slice | EllipsisType | Array | None
Key: TypeAlias = tuple[Item, ...]

# A boolean is a mask without axes, although Python would read it as the position 0 or 1.
_ARRAY_LIKE = (Handle, np.ndarray, list, tuple, range, bool, np.bool_)


class SingleBoolean(BadIndex):
    """A boolean without axes in a key, which only NumPy mode takes."""


def checked_key(key: Any, shape: Shape) -> Key:
    """`key` as NumPy takes it, in bounds for `shape` and with exactly one Ellipsis.

    Masks become index arrays. Index arrays are int64 copies, so no write can change them.
    """
    try:
        return _checked(
            [key_item(item) for item in (key if isinstance(key, tuple) else (key,))], shape
        )
    except MemoryError as error:
        raise out_of_memory(error) from None


def _checked(items: list[Any], shape: Shape) -> Key:
    ellipses = sum(item is ... for item in items)
    if ellipses > 1:
        raise BadIndex("an index can have only one ellipsis")
    if not ellipses:
        items.append(...)
    skipped = len(shape) - sum(map(axes_used, items))
    if skipped < 0:
        raise BadIndex(f"too many indices for an array of shape {shape}")
    checked: list[Item] = []
    axis = 0
    for item in items:
        if _is_mask(item):
            if item.shape != shape[axis : axis + item.ndim]:
                raise BadIndex(f"a mask of shape {item.shape} does not fit {shape} at axis {axis}")
            checked += item.nonzero()
        elif isinstance(item, int | np.ndarray):
            checked.append(_in_bounds(item, axis, shape[axis]))
        else:
            checked.append(item)
        axis += skipped if item is ... else axes_used(item)
    _check_broadcast([item.shape for item in checked if isinstance(item, np.ndarray)])
    return tuple(checked)


def contiguous_run(key: Key, shape: Shape) -> tuple[Shape, int] | None:
    """The shape and first position of what a checked key selects, if that is one ascending run."""
    if any(isinstance(item, np.ndarray) for item in key):
        return None
    at = key.index(...)
    skipped = len(shape) - sum(map(axes_used, key))
    sizes, result = list(shape), []
    start, stride, selected = 0, 1, 1
    for item in reversed(key[:at] + (slice(None),) * skipped + key[at + 1 :]):
        if item is None:
            result.append(1)
            continue
        size = sizes.pop()
        if isinstance(item, slice):
            positions = range(size)[item]
            if len(positions) > 1 and positions.step * stride != selected:
                return None
            result.append(len(positions))
            selected *= len(positions)
            start += positions.start * stride
        elif isinstance(item, int):
            start += item * stride
        stride *= size
    return tuple(reversed(result)), start if selected else 0


def key_text(key: Key) -> str:
    """A checked key as the `_index` operator spells it."""
    return ",".join(map(_item_text, key))


def _item_text(item: Item) -> str:
    if isinstance(item, slice):
        parts = (item.start, item.stop, item.step)
        return ":".join("" if part is None else str(part) for part in parts)
    if isinstance(item, np.ndarray):
        return "@"
    return "..." if item is ... else str(item)


def key_item(item: Any) -> Any:
    if item is None or item is ...:
        return item
    try:
        if isinstance(item, slice):
            parts = (item.start, item.stop, item.step)
            start, stop, step = (None if part is None else operator.index(part) for part in parts)
            if step == 0:
                raise BadIndex("the step of a slice cannot be 0")
            return slice(start, stop, step)
        if not isinstance(item, _ARRAY_LIKE):
            return operator.index(item)
        values = item._elements() if isinstance(item, Handle) else np.asarray(item)
        if values.dtype.kind in "iuf" or (values.dtype.kind == "b" and values.ndim):
            return values
        is_boolean = values.dtype.kind == "b"
    except (TypeError, ValueError):
        is_boolean = False
    if is_boolean:
        raise SingleBoolean(
            f"cannot index with the single boolean {bool(values)}; "
            "use an integer, or a mask with at least one axis"
        )
    raise BadIndex(
        f"cannot index with {item!r}; use integers, slices of integers, None, ..., "
        "or arrays of indices or booleans"
    )


def _is_mask(item: Any) -> bool:
    return isinstance(item, np.ndarray) and item.dtype.kind == "b"


def axes_used(item: Any) -> int:
    if item is None or item is ...:
        return 0
    return int(item.ndim) if _is_mask(item) else 1


def _in_bounds(index: int | Array, axis: int, size: int) -> int | Array:
    """The index counted from the front. Fractions are dropped, as in MXNet."""
    if isinstance(index, int):
        extremes = [index]
    else:
        extremes = [index.min().item(), index.max().item()] if index.size else []
    for value in extremes:
        if not -size - 1 < value < size:
            raise BadIndex(f"index {value} is out of bounds for axis {axis} with size {size}")
    if isinstance(index, int):
        return index % size
    whole = index.astype(np.int64)
    return np.where(whole < 0, whole + size, whole)


def _check_broadcast(shapes: list[Shape]) -> None:
    try:
        if len(shapes) > 1:
            np.broadcast_shapes(*shapes)
    except ValueError:
        raise BadIndex(f"index arrays of shapes {shapes} do not broadcast together") from None
