"""Operators that read an input's shape and none of its elements."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.strides import Region
from addback.core.types import Array, DType, Shape
from addback.ops.definitions.shape.creation import check_device_name
from addback.ops.definitions.shape.slicing import Slice
from addback.ops.definitions.shape.views import ReshapeExact, View
from addback.ops.definitions.shared.axes import normalize_axis
from addback.ops.definitions.shared.integers import KeepsIntegers, progression
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register


class _OfShape(Op):
    shape_only = ("data",)
    differentiable = False


class _Sizes(_OfShape):
    def infer_dtype(self, data: DType) -> DType:
        return np.dtype("int64")


@register("shape_array")
class ShapeArray(_Sizes):
    """The shape of x, as a vector of int64."""

    def infer_shape(self, data: Shape) -> Shape:
        return (len(data),)

    def reference(self, data: Array) -> Any:
        return np.array(data.shape, np.int64)


@register("size_array")
class SizeArray(_Sizes):
    """The number of elements of x, as a vector of one int64."""

    def infer_shape(self, data: Shape) -> Shape:
        return (1,)

    def reference(self, data: Array) -> Any:
        return np.array(data.size, np.int64)


@register("_contrib_arange_like")
class ArangeLike(_OfShape, KeepsIntegers):
    """start, start + step, ..., each `repeat` times, in x's shape or as long as its `axis`.

    The dtype of integer data must hold every value. `start` and `step` are truncated first.
    """

    start: float = 0.0
    step: float = 1.0
    repeat: int = 1
    ctx: str = ""
    axis: int | None = None

    def validate(self) -> None:
        check_device_name(self.ctx)
        if self.repeat < 1:
            raise MXNetError(f"repeat is {self.repeat}, expected at least 1")

    def infer_shape(self, data: Shape) -> Shape:
        return data if self.axis is None else (data[normalize_axis(self.axis, data)],)

    def reference(self, data: Array) -> Any:
        size = math.prod(self.infer_shape(data.shape))
        count = -(-size // self.repeat)
        values = progression(self.exact("start"), self.exact("step"), count, data.dtype)
        return values[np.arange(size) // self.repeat]


def _span(begin: int | None, end: int | None, shape: Shape) -> slice:
    given = (begin or 0, len(shape) if end is None else end)
    first, last = (bound + len(shape) if bound < 0 else bound for bound in given)
    if not 0 <= first <= last <= len(shape):
        raise MXNetError(f"begin {begin} and end {end} are no range of axes in shape {shape}")
    return slice(first, last)


@register("reshape_like")
class ReshapeLike(View):
    """`lhs` with its sizes [lhs_begin:lhs_end] replaced by sizes [rhs_begin:rhs_end] of `rhs`."""

    inputs = ("lhs", "rhs")
    own_dtype = shape_only = ("rhs",)

    lhs_begin: int | None = None
    lhs_end: int | None = None
    rhs_begin: int | None = None
    rhs_end: int | None = None

    def infer_shape(self, lhs: Shape, rhs: Shape) -> Shape:
        sizes = list(lhs)
        sizes[_span(self.lhs_begin, self.lhs_end, lhs)] = rhs[
            _span(self.rhs_begin, self.rhs_end, rhs)
        ]
        return ReshapeExact(shape=tuple(sizes)).infer_shape(lhs)

    def reference(self, data: Array, *like: Array) -> Any:
        return data


class _Cropping(Op):
    def window(self, *args: Any, **kwargs: Any) -> Slice:
        """Given every input's shape, the part of input 0 that is kept."""
        raise NotImplementedError

    def infer_shape(self, *shapes: Shape) -> Shape:
        return self.window(*shapes).infer_shape(shapes[0])

    def reference(self, *arrays: Array) -> Any:
        return self.window(*(array.shape for array in arrays)).reference(arrays[0])

    def regions(self, data: Region, *others: Shape) -> list[Region]:
        return self.window(data.shape, *others).regions(data)

    def gradient(self, F: Namespace[Any], grad: Any, shapes: tuple[Shape, ...]) -> Any:
        return self.window(*shapes).gradient(F, grad, shapes)


@register("slice_like")
class SliceLike(_Cropping):
    """The start of `data`, as long as `shape_like` along `axes` (default: all axes)."""

    inputs = ("data", "shape_like")
    own_dtype = shape_only = ("shape_like",)

    axes: tuple[int, ...] = ()

    def window(self, data: Shape, like: Shape) -> Slice:
        axes = [normalize_axis(axis, data) for axis in self.axes] or range(len(data))
        if not self.axes and len(data) != len(like):
            raise MXNetError(f"shapes {data} and {like} differ in rank, so axes is required")
        if any(axis >= len(like) or like[axis] > data[axis] for axis in axes):
            raise MXNetError(f"cannot cut shape {data} like {like} along axes {tuple(axes)}")
        end = tuple(like[axis] if axis in axes else None for axis in range(len(data)))
        return Slice(begin=(0,) * len(data), end=end)


@register("Crop")
class Crop(_Cropping):
    """A window of NCHW images, of size `h_w` or of the height and width of a second input.

    It starts at `offset`, or with `center_crop` lies in the middle.
    """

    variadic = "num_args"
    own_dtype = shape_only = ("arg1",)

    num_args: int
    offset: tuple[int, ...] = (0, 0)
    h_w: tuple[int, ...] = (0, 0)
    center_crop: bool = False

    def validate(self) -> None:
        if self.num_args not in (1, 2):
            raise MXNetError(f"takes 1 or 2 inputs, got {self.num_args}")
        if len(self.offset) != 2 or len(self.h_w) != 2:
            raise MXNetError(f"offset {self.offset} and h_w {self.h_w} need two numbers each")
        if self.num_args == 1 and min(self.h_w) < 1:
            raise MXNetError(f"h_w is {self.h_w}, expected positive sizes or a second input")

    def window(self, data: Shape, like: Shape | None = None) -> Slice:
        for shape in (data, data if like is None else like):
            if len(shape) != 4:
                raise MXNetError(f"an input has shape {shape}, expected 4 axes")
        sizes = like[2:] if like else self.h_w
        spare = [whole - size for whole, size in zip(data[2:], sizes)]
        top, left = (room // 2 for room in spare) if self.center_crop else self.offset
        if not (0 <= top <= spare[0] and 0 <= left <= spare[1]):
            raise MXNetError(f"a window of size {sizes} at offset {top, left} leaves shape {data}")
        return Slice(begin=(0, 0, top, left), end=(None, None, top + sizes[0], left + sizes[1]))
