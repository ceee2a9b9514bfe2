"""The keys that NumPy mode takes beyond those of `NDArray` and `Symbol`."""

from __future__ import annotations

from operator import index
from typing import Any

import numpy as np

from addback.core.errors import BadIndex
from addback.core.types import Shape
from addback.ndarray import views
from addback.ndarray.assignment import assign, assign_array
from addback.ndarray.autograd.tape import check_writable, state
from addback.ndarray.handle import Handle
from addback.ndarray.keys import SingleBoolean, axes_used, key_item
from addback.numpy.applying import Operand, apply


def item(array: Any, key: Any) -> Any:
    try:
        return views.item(array, key)
    except SingleBoolean:
        shape, key = _with_masked_axes(array.shape, key)
    return views.item(views.reshaped(array, shape), key)


def set_item(array: Any, key: Any, value: Any) -> None:
    try:
        return assign(array, key, value)
    except SingleBoolean:
        shape, key = _with_masked_axes(array.shape, key)
    check_writable(array)
    # The tape follows no write through a view.
    target = views.reshaped(array.copy() if state.recording else array, shape)
    assign(target, key, value)
    if state.recording:
        assign_array(array, views.reshaped(target, array.shape))


def _with_masked_axes(shape: Shape, key: Any) -> tuple[Shape, tuple[Any, ...]]:
    """A single boolean is the mask of a new axis of size 1."""
    given = key if isinstance(key, tuple) else (key,)
    is_single = [_is_single_boolean(x) for x in given]
    items = [np.array([bool(x)]) if new else key_item(x) for x, new in zip(given, is_single)]
    skipped = len(shape) + sum(is_single) - sum(map(axes_used, items))
    sizes, axis = list(shape), 0
    for x, new in zip(items, is_single):
        if new:
            sizes.insert(axis, 1)
        axis += max(skipped, 0) if x is ... else axes_used(x)
    return tuple(sizes), tuple(items)


def _is_single_boolean(x: Any) -> bool:
    if isinstance(x, Handle | np.ndarray):
        return not x.shape and x.dtype == np.bool_
    return isinstance(x, bool | np.bool_)


def sliced_symbol(symbol: Operand, key: Any) -> Operand:
    """`symbol[key]` for integers, slices, None and an ellipsis, in nodes that MXNet has too."""
    items = [_basic(x) for x in (key if isinstance(key, tuple) else (key,))]
    if items.count(...) > 1:
        raise BadIndex("an index can have only one ellipsis")
    at = items.index(...) if ... in items else len(items)
    symbol = _leading_axes_sliced(symbol, items[:at])
    # The rank is not known yet, but reversing the axes brings the last ones to the front.
    return _leading_axes_sliced(symbol.T, items[:at:-1]).T if items[at + 1 :] else symbol


def _basic(x: Any) -> Any:
    if x is None or x is ... or isinstance(x, slice):
        return key_item(x)
    if isinstance(x, bool) or not isinstance(x, int | np.integer):
        raise BadIndex(
            f"a symbol takes integers, slices, None and ... as indices, not a {type(x).__name__}; "
            "use np.take or np.where"
        )
    return index(x)


def _leading_axes_sliced(symbol: Operand, items: list[Any]) -> Operand:
    used = [x for x in items if x is not None]
    if parts := [x if isinstance(x, slice) else slice(x, x + 1 or None) for x in used]:
        begin, end, step = zip(*[(x.start, x.stop, x.step or 1) for x in parts])
        symbol = apply("slice", symbol, begin=begin, end=end, step=step)
    if dropped := tuple(axis for axis, x in enumerate(used) if isinstance(x, int)):
        symbol = apply("_np_squeeze", symbol, axis=dropped)
    for axis, x in enumerate(x for x in items if not isinstance(x, int)):
        if x is None:
            symbol = apply("expand_dims", symbol, axis=axis)
    return symbol
