"""Inserting and deleting along an axis, at an integer, a slice or an array of indices."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from addback.core.errors import BadIndex, BadValue
from addback.core.types import Array, Shape
from addback.ops.definitions.numpy.selecting import CountedByValues, lined
from addback.ops.definitions.shared.broadcasting import sum_to_shape
from addback.ops.definitions.shared.templates import define
from addback.ops.operator import Op
from addback.ops.registry import register


class _Splicing(Op):
    """The places are `int_ind`, or a slice if there is a `step`, or else the input `obj`."""

    is_literal = True
    no_gradient = ("obj",)

    start: int | None = None
    stop: int | None = None
    step: int | None = None
    int_ind: int | None = None
    axis: int | None = None

    def validate(self) -> None:
        if self.step == 0:
            raise BadValue("the step of a slice cannot be 0")

    @property
    def takes_indices(self) -> bool:
        return self.int_ind is None and self.step is None

    def fixed_places(self, size: int, last: int) -> range:
        """Those that the attributes name in an axis of `size`, where an index may be `last`."""
        if self.int_ind is None:
            return range(size)[self.start : self.stop : self.step]
        _check_places(self.int_ind, self.int_ind, size, last)
        first = self.int_ind + size * (self.int_ind < 0)
        return range(first, first + 1)


def _along(axis: int, places: Array) -> Any:
    return (*[slice(None)] * axis, places)


def _check_places(lowest: Any, highest: Any, size: int, last: int) -> None:
    if not -size <= lowest <= highest <= last:
        culprit = highest if -size <= lowest else lowest
        raise BadIndex(f"index {culprit} is out of range for an axis of size {size}")


@register("_npi_delete")
class Delete(CountedByValues, _Splicing):
    """`np.delete`. Of an array of indices, those outside [0, size) delete nothing."""

    inputs = ("arr", "obj")
    own_dtype = ("obj",)

    def input_names(self) -> tuple[str, ...]:
        return self.inputs[: 1 + self.takes_indices]

    @property
    def sized_by_values(self) -> bool:  # type: ignore[override]
        return self.takes_indices and self.count is None

    def kept(self, arr: Shape, obj: Array | None) -> Array:
        shape, axis = lined(arr, self.axis)
        is_kept = np.ones(size := shape[axis], bool)
        if obj is None:
            places = self.fixed_places(size, size - 1)
            is_kept[np.arange(places.start, places.stop, places.step)] = False
        elif obj.dtype != bool:
            indices = obj.reshape(-1).astype(np.float64)
            is_kept[indices[(indices >= 0) & (indices < size)].astype(np.intp)] = False
        elif obj.shape == (size,):
            is_kept = ~obj
        else:
            raise BadValue(f"the mask has shape {obj.shape}, expected ({size},)")
        return np.flatnonzero(is_kept)

    def counted(self, arr: Array, obj: Array) -> int:
        return len(self.kept(arr.shape, obj))

    def infer_shape(self, arr: Shape, obj: Shape | None = None) -> Shape:
        shape, axis = lined(arr, self.axis)
        if self.takes_indices:
            return self.with_count(shape, axis)
        size = shape[axis]
        return (*shape[:axis], size - len(self.fixed_places(size, size - 1)), *shape[axis + 1 :])

    def reference(self, arr: Array, obj: Array | None = None) -> Any:
        return arr.take(self.kept(arr.shape, obj), self.axis)

    def backward(self, grad: Array, obj: Array | None, shapes: tuple[Shape, ...]) -> Any:
        shape, axis = lined(shapes[0], self.axis)
        result = np.zeros(shape, grad.dtype)
        result[_along(axis, self.kept(shapes[0], obj))] = grad
        return result


class _Insert(_Splicing):
    inputs = ("arr", "values", "obj")
    own_dtype = ("values", "obj")

    val: float | None = None  # in place of the input `values`

    def input_names(self) -> tuple[str, ...]:
        return ("arr", *["values"] * (self.val is None), *["obj"] * self.takes_indices)

    def _layout(self, shapes: tuple[Shape, ...]) -> tuple[Shape, int, Shape, bool]:
        """The shape of `arr`, the axis, the shape of what is inserted, and whether the first
        axis of `values` runs along that axis, as it does for an index without axes."""
        shape, axis = lined(shapes[0], self.axis)
        values = shapes[1] if self.val is None else ()
        if self.takes_indices and len(shapes[-1]) > 1:
            raise BadValue(f"obj has shape {shapes[-1]}, expected at most one axis")
        is_moved = not shapes[-1] if self.takes_indices else self.int_ind is not None
        size = shape[axis]
        count = math.prod(shapes[-1]) if self.takes_indices else len(self.fixed_places(size, size))
        sizes = list(_padded(values, len(shape)))
        if is_moved:
            sizes.insert(axis, sizes.pop(0))
        block = (*shape[:axis], sizes[axis] if count == 1 else count, *shape[axis + 1 :])
        if len(sizes) > len(block) or any(n not in (1, m) for n, m in zip(sizes, block)):
            raise BadValue(f"values of shape {values} do not broadcast to {block}")
        return shape, axis, block, is_moved

    def _new_places(self, size: int, count: int, obj: Array | None) -> tuple[Array, Array]:
        """Where each of `count` new slices goes, and a mask of those places."""
        if obj is not None and obj.dtype == bool:
            raise BadValue("obj holds booleans, expected indices")
        places = np.array(self.fixed_places(size, size)) if obj is None else obj.reshape(-1)
        if places.size:
            _check_places(places.min().item(), places.max().item(), size, size)
        places = np.full(count, places, np.intp)
        places[places < 0] += size
        places[places.argsort(kind="stable")] += np.arange(count)
        is_new = np.zeros(size + count, bool)
        is_new[places] = True
        return places, is_new

    def infer_shape(self, *shapes: Shape) -> Shape:
        shape, axis, block, _ = self._layout(shapes)
        return (*shape[:axis], shape[axis] + block[axis], *shape[axis + 1 :])

    def reference(self, *arrays: Array) -> Any:
        shape, axis, block, is_moved = self._layout(tuple(x.shape for x in arrays))
        obj = arrays[-1] if self.takes_indices else None
        places, is_new = self._new_places(shape[axis], block[axis], obj)
        values = arrays[1] if self.val is None else np.array(self.val)
        values = values.reshape(_padded(values.shape, len(shape)))
        result = np.empty((*shape[:axis], len(is_new), *shape[axis + 1 :]), arrays[0].dtype)
        result[_along(axis, ~is_new)] = arrays[0].reshape(shape)
        result[_along(axis, places)] = np.moveaxis(values, 0, axis) if is_moved else values
        return result

    def backward(self, grad: Array, obj: Array | None, shapes: tuple[Shape, ...]) -> Any:
        shape, axis, block, is_moved = self._layout(shapes)
        places, is_new = self._new_places(shape[axis], block[axis], obj)
        of_arr, of_block = grad.compress(~is_new, axis), grad.take(places, axis)
        if self.val is not None:
            return of_arr
        of_block = np.moveaxis(of_block, axis, 0) if is_moved else of_block
        return of_arr, sum_to_shape(of_block, _padded(shapes[1], len(shape)))


def _padded(shape: Shape, rank: int) -> Shape:
    """`shape` with leading sizes of 1 added or dropped, to have `rank` axes if it can."""
    while len(shape) > rank and shape[0] == 1:
        shape = shape[1:]
    return (1,) * (rank - len(shape)) + shape


for _form, _place in {"scalar": "an integer", "slice": "a slice", "tensor": "indices"}.items():
    define([f"_npi_insert_{_form}"], f"`np.insert` at {_place}.", _Insert)
