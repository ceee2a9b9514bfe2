"""Ordering, selecting, inserting and deleting elements, and finding their positions."""

from __future__ import annotations

from operator import index
from typing import Any

import numpy as np

from addback.core.errors import BadType, BadValue
from addback.ndarray.array import NDArray
from addback.numpy.applying import OPERANDS, Operand, apply, kind_of
from addback.ops.definitions.numpy.selecting import lined
from addback.ops.definitions.shared.positions import positions
from addback.ops.python_operators import SCALAR_TYPES

__all__ = [
    "argsort", "delete", "diag_indices_from", "insert", "nonzero", "sort", "take", "unique",
    "unravel_index",
]  # fmt: skip


def _check_sorting(kind: str | None, order: Any) -> None:
    if kind not in (None, "quicksort", "mergesort", "heapsort", "stable"):
        raise BadValue(f"kind is {kind!r}, which is no sorting algorithm")
    if order is not None:
        raise BadValue("order is not supported, since arrays have no fields")


def sort(a: Operand, axis: int | None = -1, kind: str | None = None, order: Any = None) -> Operand:
    """A copy sorted along `axis`, or flattened and sorted if that is None."""
    _check_sorting(kind, order)
    return apply("sort", a, axis=axis)


def argsort(
    a: Operand, axis: int | None = -1, kind: str | None = None, order: Any = None
) -> Operand:
    """The int64 indices that sort `a`. Equal elements keep their order, whatever `kind` is."""
    _check_sorting(kind, order)
    return apply("argsort", a, axis=axis, dtype="int64")


def _indices(beside: Operand, indices: Any) -> Operand:
    is_number = isinstance(indices, SCALAR_TYPES)
    kind = kind_of(beside)
    if is_number and not isinstance(beside, NDArray):
        return kind._create("_full", None, shape=(), value=index(indices), dtype="int64")
    return kind._operand(np.asarray(indices, np.int64) if is_number else indices)


def take(
    a: Operand,
    indices: Any,
    axis: int | None = None,
    mode: str = "raise",
    out: Any = None,
    **kwargs: Any,
) -> Operand:
    """The slices at `indices` along `axis`, or the elements of the flat array.

    `mode` says what becomes of an index that is out of range: "raise", "wrap" or "clip".
    """
    a = apply("_np_reshape", a, newshape=-1) if axis is None else a
    return apply("_npi_take", a, _indices(a, indices), axis=axis or 0, mode=mode, out=out, **kwargs)


def unique(
    ar: Operand,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
) -> Any:
    """The distinct elements in order, or the distinct slices along `axis`.

    On request also where each first occurs, which one each element is, and how often each occurs.
    """
    found = apply(
        "_npi_unique",
        ar,
        return_index=return_index,
        return_inverse=return_inverse,
        return_counts=return_counts,
        axis=axis,
    )
    return tuple(found) if isinstance(found, list) else found


def _rows(stacked: Operand) -> Any:
    """A symbol stays stacked, since the number of its rows is not known yet."""
    return tuple(stacked) if isinstance(stacked, NDArray) else stacked


def nonzero(a: Operand) -> tuple[Operand, ...]:
    """For each axis, the indices of the elements that are not zero."""
    if not isinstance(a, NDArray):
        raise BadType(f"got a {type(a).__name__}, expected an array; symbols have npx.nonzero")
    return tuple(apply("_np_transpose", apply("_npx_nonzero", a)))


def diag_indices_from(arr: Operand) -> Any:
    """For each axis of `arr`, the indices of its main diagonal."""
    return _rows(apply("_npi_diag_indices_from", arr))


def unravel_index(indices: Any, shape: Any, order: str = "C") -> Any:
    """For each axis of `shape`, the coordinates of these indices into the flat array."""
    if order not in ("C", "F"):
        raise BadValue(f"order is {order!r}, expected 'C' or 'F'")
    if not isinstance(indices, OPERANDS):
        return np.unravel_index(indices, shape, "C" if order == "C" else "F")
    sizes = tuple(shape) if np.iterable(shape) else (shape,)
    flat = apply("Cast", indices, dtype="int64")
    if order == "C":
        return _rows(apply("_unravel_index", flat, shape=sizes))
    return _rows(apply("reverse", apply("_unravel_index", flat, shape=sizes[::-1]), axis=0))


def _place_attributes(obj: Any) -> dict[str, Any]:
    if isinstance(obj, slice):
        return {"start": obj.start, "stop": obj.stop, "step": 1 if obj.step is None else obj.step}
    return {"int_ind": obj} if isinstance(obj, SCALAR_TYPES) else {}


def insert(arr: Operand, obj: Any, values: Any, axis: int | None = None) -> Operand:
    """A copy with `values` before the places `obj` along `axis`, or in the flat array."""
    kind, options = kind_of(arr), _place_attributes(obj)
    form = "tensor" if not options else "scalar" if "int_ind" in options else "slice"
    inputs = [] if options else [kind._operand(obj)]
    if not isinstance(values, SCALAR_TYPES):
        is_list = isinstance(values, list | tuple) and isinstance(arr, NDArray)
        inputs.insert(0, kind._operand(np.array(values, arr.dtype) if is_list else values))
    elif isinstance(values, int | np.integer) and int(float(values)) != values:
        inputs.insert(0, kind._operand(np.array(values)))  # the attribute would round it
    else:
        options["val"] = float(values)
    return apply(f"_npi_insert_{form}", arr, *inputs, axis=axis, **options)


def delete(arr: Operand, obj: Any, axis: int | None = None) -> Operand:
    """A copy without the places `obj` along `axis`, or in the flat array.

    As in MXNet, an `mx.np` array of indices deletes nothing for those outside [0, size).
    """
    if options := _place_attributes(obj):
        return apply("_npi_delete", arr, axis=axis, **options)
    if isinstance(arr, NDArray) and not isinstance(obj, OPERANDS):
        obj, (shape, along) = np.asarray(obj), lined(arr.shape, axis)
        obj = obj if obj.dtype == bool else np.asarray(positions(obj, shape[along], "signed"))
    return apply("_npi_delete", arr, kind_of(arr)._operand(obj), axis=axis)
