"""`x[key] = value`, at a cost that follows what is written."""

from __future__ import annotations

import math
from functools import cache, lru_cache
from typing import Any

import numpy as np

from addback.core import _native
from addback.core.errors import BadValue, out_of_memory
from addback.core.types import DTYPES, Array, DType, Shape, as_writable
from addback.ndarray.autograd.tape import check_writable, origin_of, save, state
from addback.ndarray.conversion import host_array
from addback.ndarray.handle import COPY, Handle, is_worth_a_kernel
from addback.ndarray.invoke import call, invoke
from addback.ndarray.keys import Key, checked_key, contiguous_run
from addback.ndarray.selection import is_few, located
from addback.ndarray.views import indexing_call, reshaped
from addback.ops.lowering.cache import run
from addback.ops.operator import Op
from addback.ops.registry import find

_ALL = slice(None)


def fits_float(value: Any) -> bool:
    """Whether `value` is a Python number that an operator's float attribute holds exactly."""
    return isinstance(value, float) or (isinstance(value, int) and abs(value) <= 2**53)


def assign(array: Handle, key: Any, value: Any) -> None:
    everything = key is ... or (type(key) is slice and key == _ALL)
    _assign(array, key, value, everything)
    if array._view_writes and not (state.recording and origin_of(array)):
        part = contiguous_run(checked_key(key, array.shape), array.shape)
        if part is not None:
            array._view_writes.forget(array._view(*part))


def _assign(array: Handle, key: Any, value: Any, everything: bool) -> None:
    cls, dtype = type(array), array._spec.dtype
    if everything and fits_float(value):
        invoke(cls, _filler(array.shape, dtype), (), (array,), None, (float(value),))
        return
    key = (...,) if everything else checked_key(key, array.shape)
    if not isinstance(value, Handle):
        assign_values(array, key, host_array(value, dtype))
    elif everything:
        assign_array(array, value)
    elif state.recording and any(operand.origin for operand in save([array, value])):
        # The tape keeps both operands, which must not change. In a[i] += x both lie in a.
        before, value = call(cls, "_copy", array), call(cls, "Cast", value, dtype=dtype)
        invoke(cls, *indexing_call("_index_assign", before, key, value), (array,))
    else:
        assign_values(array, key, value._elements())


def assign_array(array: Handle, value: Handle) -> None:
    """Replace every element, by operators that go on the tape."""
    cls, shape, dtype = type(array), array.shape, array._spec.dtype
    if value.shape != shape:
        value = reshaped(value, _aligned(value.shape, shape))
    if value.shape != shape:
        value = value if value._spec.dtype == dtype else call(cls, "Cast", value, dtype=dtype)
        call(cls, "broadcast_to", value, shape=shape, out=array)
    elif value._spec.dtype == dtype:
        invoke(cls, COPY, (value,), (array,))
    else:
        call(cls, "Cast", value, dtype=dtype, out=array)


def assign_values(array: Handle, key: Key, values: Array) -> None:
    check_writable(array)
    if len(key) == 1 and key[0] is ... and _suits_a_kernel(values, array):
        cls, source = type(array), array._sharing(as_writable(values))
        run(cls, _caster(array._spec.dtype), (source,), (array,))
        return
    try:
        # NumPy writes all of a channels-last array more slowly than two reorders do.
        target = array if array._spec.is_plain or is_few(array, key) else array._plain()
        elements, key = located(target, key)
        if np.may_share_memory(elements, values):
            values = values.copy()
        # Casts follow C, as those of the Cast operator do, and raise no warning.
        with np.errstate(all="ignore"):
            elements[key] = values
    except ValueError as error:
        raise BadValue(f"cannot assign to an array of {array.shape}: {error}") from None
    except MemoryError as error:
        raise out_of_memory(error) from None
    _native.mark_written(target)
    if target is not array:
        run(type(array), COPY, (target,), (array,))


def _suits_a_kernel(values: Array, array: Handle) -> bool:
    is_large = is_worth_a_kernel(values.nbytes) and values.shape == array.shape
    return (
        is_large and values.dtype in DTYPES and values.flags.c_contiguous and values.flags.aligned
    )


@cache
def _caster(dtype: DType) -> Op:
    return find("Cast")(dtype=dtype)


@lru_cache(maxsize=256)
def _filler(shape: Shape, dtype: DType) -> Op:
    return find("_full")(shape=shape, dtype=dtype, value=0.0)


def _aligned(source: Shape, target: Shape) -> Shape:
    """`source` with the rank of `target`, to which it must broadcast."""
    padded = (1,) * len(target) + source
    extra, sizes = padded[: len(source)], padded[len(source) :]
    if math.prod(extra) != 1 or any(size not in (1, room) for size, room in zip(sizes, target)):
        raise BadValue(f"cannot assign an array of shape {source} to one of {target}")
    return sizes
