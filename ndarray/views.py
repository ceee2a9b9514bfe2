"""`x[key]` and reshaping. Both give a view where they can, which autograd follows."""

from __future__ import annotations

import math
from typing import Any, TypeVar

import numpy as np

from addback.core import _native, settings
from addback.core.errors import BadValue, MXNetError
from addback.core.types import Shape, check_shape
from addback.ndarray.autograd.runs import Run
from addback.ndarray.autograd.tape import record, state
from addback.ndarray.handle import Handle
from addback.ndarray.invoke import invoke
from addback.ndarray.keys import Key, checked_key, contiguous_run, key_text
from addback.ndarray.selection import is_few, located
from addback.ops.operator import Op
from addback.ops.registry import find

H = TypeVar("H", bound=Handle)

_SMALL = 4096  # elements


def item(array: H, key: Any) -> H:
    """Keys are NumPy's. Integers and slices that select one run of elements give a view."""
    shape = array.shape
    if type(key) is int and len(shape) > 1 and 0 <= key < shape[0] and not state.recording:
        return _view(array, shape[1:], key * math.prod(shape[1:]))
    key = checked_key(key, shape)
    if (run := contiguous_run(key, shape)) is not None:
        result = _view(array, _never_scalar(run[0], array), run[1])
    elif _is_quicker_in_numpy(array, key):
        _native.check_read(array)
        elements, there = located(array, key)
        values = elements[there]
        result = array._copy_of(values.reshape(_never_scalar(values.shape, array)))
        _native.set_context(result, _native.context_of(array))
    else:
        return invoke(type(array), *indexing_call("_index", array, key))[0]
    if state.recording:
        op, inputs = indexing_call("_index", array, key)
        if run is not None:
            op = Run(**vars(op.replace(start=run[1])))
        record(op, inputs, (result,), is_view=run is not None)
    return result


def _is_quicker_in_numpy(array: Handle, key: Key) -> bool:
    if array._spec.is_plain:  # setting up an operator takes longer than a small copy
        return array._spec.size <= _SMALL and not any(isinstance(x, np.ndarray) for x in key)
    return is_few(array, key)


def _never_scalar(selected: Shape, array: Handle) -> Shape:
    if selected or not array.shape or array._is_numpy or settings.current.settings.np_shape:
        return selected
    return (1,)


def indexing_call(operator: str, array: H, key: Key, *values: H) -> tuple[Op, tuple[H, ...]]:
    """An indexing operator for this key, and its inputs."""
    indices = (array._copy_of(part) for part in key if isinstance(part, np.ndarray))
    inputs = (array, *values, *indices)
    op = find(operator)(num_args=len(inputs), key_text=key_text(key))
    return op.literal if array._is_numpy else op, inputs


def reshaped(array: H, shape: Shape) -> H:
    if array._spec.is_sparse:
        return invoke(type(array), find("_reshape_exact")(shape=shape), (array,))[0]
    view = _view(array, shape, 0)
    if state.recording:
        record(find("_reshape_exact")(shape=shape), (array,), (view,), is_view=True)
    return view


def reshaped_by_codes(array: H, shape: Any, reverse: bool) -> H:
    is_literal = type(shape) is tuple and all(type(size) is int and size > 0 for size in shape)
    if is_literal and math.prod(shape) == array._spec.size:
        check_shape(shape)
        return reshaped(array, shape)
    return viewed_as(array, "Reshape", shape=shape, reverse=reverse)


def viewed_as(array: H, operator: str, /, **attributes: Any) -> H:
    """A view with the shape that `operator` would give its copy."""
    try:
        (shape,) = find(operator).parse(attributes).result_shapes([array.shape])
    except MXNetError as error:
        raise BadValue(f"{operator}: {error}") from None
    array._spec.view(shape, 0)  # which a sparse array refuses
    return reshaped(array, shape)


def _view(array: H, shape: Shape, start: int) -> H:
    view = array._view(shape, start)
    if array._origin is not None and not state.recording:
        view._is_detached = True
    return view
