"""Enlarging an array with copies of its elements."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from addback.core.errors import MXNetError
from addback.core.strides import Region
from addback.core.types import Array, Shape
from addback.ops.definitions.shared.axes import normalize_axes, normalize_axis
from addback.ops.definitions.shared.broadcasting import unbroadcast
from addback.ops.definitions.shared.integers import KeepsIntegers
from addback.ops.definitions.shared.positions import take_gradient
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register

Shapes = tuple[Shape, ...]


@register("tile")
class Tile(Op):
    """`reps[i]` copies of x along axis i. The shorter of shape and `reps` gets leading ones."""

    reps: tuple[int, ...]

    def validate(self) -> None:
        if min(self.reps, default=0) < 0:
            raise MXNetError(f"reps {self.reps} holds a negative count")

    def pairs(self, data: Shape) -> list[tuple[int, int]]:
        """The number of copies and the size of one, for each axis of the result."""
        extra = len(self.reps) - len(data)
        return list(zip((1,) * -extra + self.reps, (1,) * extra + data))

    def infer_shape(self, data: Shape) -> Shape:
        if 0 in self.reps and not self.np_shape:
            raise MXNetError(f"reps {self.reps} holds 0, which needs NumPy shape mode")
        return tuple(count * size for count, size in self.pairs(data))

    def reference(self, data: Array) -> Any:
        return np.tile(data, self.reps)

    def regions(self, data: Region) -> list[Region]:
        pairs = self.pairs(data.shape)
        copy = data.split(tuple(x for _, size in pairs for x in (1, size)))
        return [copy.broadcast(tuple(x for pair in pairs for x in pair))]

    def backward(self, grad: Array, shapes: Shapes) -> Any:
        pairs = self.pairs(shapes[0])
        copies = grad.reshape([size for pair in pairs for size in pair])
        return copies.sum(tuple(range(0, copies.ndim, 2)), np.float64)


@register("repeat")
class Repeat(Op):
    """Each element `repeats` times in a row along `axis` (default: of the flat array)."""

    repeats: int
    axis: int | None = None

    def validate(self) -> None:
        if self.repeats < 0:
            raise MXNetError(f"repeats is {self.repeats}, expected at least 0")

    def infer_shape(self, data: Shape) -> Shape:
        if self.axis is None:
            return (math.prod(data) * self.repeats,)
        axis = normalize_axis(self.axis, data)
        return (*data[:axis], data[axis] * self.repeats, *data[axis + 1 :])

    def reference(self, data: Array) -> Any:
        return data.repeat(self.repeats, self.axis)

    def regions(self, data: Region) -> list[Region]:
        cut = len(data.shape) if self.axis is None else normalize_axis(self.axis, data.shape) + 1
        before, after = data.shape[:cut], data.shape[cut:]
        return [data.split((*before, 1, *after)).broadcast((*before, self.repeats, *after))]

    def backward(self, grad: Array, shapes: Shapes) -> Any:
        (data,) = shapes
        cut = len(data) if self.axis is None else normalize_axis(self.axis, data) + 1
        return grad.reshape((*data[:cut], self.repeats, *data[cut:])).sum(cut, np.float64)


class Broadcasting(Op):
    """Repeats axes of size 1 of input 0."""

    def stretched(self, data: Shape, axes: Sequence[int], sizes: Sequence[int]) -> Shape:
        wanted = dict(zip(normalize_axes(tuple(axes), data), sizes))
        shape = tuple(wanted.get(axis, size) for axis, size in enumerate(data))
        if any(size not in (1, target) for size, target in zip(data, shape)):
            raise MXNetError(f"cannot broadcast shape {data} to {shape}")
        return shape

    def reference(self, *arrays: Array) -> Any:
        return np.broadcast_to(arrays[0], self.result_shapes([x.shape for x in arrays])[0])

    def regions(self, data: Region, *others: Shape) -> list[Region]:
        return [data.broadcast(self.result_shapes([data.shape, *others])[0])]

    def gradient(self, F: Namespace[Any], grad: Any, shapes: Shapes) -> Any:
        return unbroadcast(F, grad, shapes[0])


@register("broadcast_to")
class BroadcastTo(Broadcasting):
    """Repeats axes of size 1 to reach `shape`, in which 0 (np_shape: -1) keeps the input's size."""

    shape: tuple[int, ...] = ()

    def infer_shape(self, data: Shape) -> Shape:
        keep = (-1,) if self.np_shape else (0, -1)
        shape = tuple(size if wanted in keep else wanted for size, wanted in zip(data, self.shape))
        if len(data) != len(self.shape) or any(a not in (1, b) for a, b in zip(data, shape)):
            raise MXNetError(f"cannot broadcast shape {data} to {self.shape}")
        return shape


@register("broadcast_axis", "broadcast_axes")
class BroadcastAxis(Broadcasting):
    """Repeats each axis in `axis`, which has size 1, to reach its size in `size`."""

    axis: tuple[int, ...] = ()
    size: tuple[int, ...] = ()

    def validate(self) -> None:
        if len(self.axis) != len(self.size):
            raise MXNetError(f"axis {self.axis} and size {self.size} differ in length")

    def infer_shape(self, data: Shape) -> Shape:
        return self.stretched(data, self.axis, self.size)


@register("broadcast_like")
class BroadcastLike(Broadcasting):
    """`lhs` broadcast to the shape of `rhs`, or its `lhs_axes` to the sizes of `rhs_axes`."""

    inputs = ("lhs", "rhs")
    own_dtype = shape_only = ("rhs",)

    lhs_axes: tuple[int, ...] | None = None
    rhs_axes: tuple[int, ...] | None = None

    def validate(self) -> None:
        if len(self.lhs_axes or ()) != len(self.rhs_axes or ()) or () in (
            self.lhs_axes,
            self.rhs_axes,
        ):
            raise MXNetError(f"lhs_axes and rhs_axes must pair at least one axis in {self!r}")

    def infer_shape(self, lhs: Shape, rhs: Shape) -> Shape:
        if self.lhs_axes and self.rhs_axes:
            sizes = [rhs[normalize_axis(axis, rhs)] for axis in self.rhs_axes]
            return self.stretched(lhs, self.lhs_axes, sizes)
        if len(lhs) != len(rhs):
            raise MXNetError(f"cannot broadcast shape {lhs} to {rhs}: their ranks differ")
        return self.stretched(lhs, range(len(lhs)), rhs)


@register("Pad", "pad")
class Pad(KeepsIntegers):
    """Widens axis i by `pad_width[2 * i]` elements before and `pad_width[2 * i + 1]` after.

    They hold `constant_value`, copies of the "edge", or the elements that "reflect" about it.
    """

    mode: Literal["constant", "edge", "reflect"]
    pad_width: tuple[int, ...]
    constant_value: float = 0.0

    def validate(self) -> None:
        if min(self.pad_width, default=0) < 0:
            raise MXNetError(f"pad_width {self.pad_width} holds a negative width")

    def margins(self) -> list[tuple[int, int]]:
        return list(zip(self.pad_width[::2], self.pad_width[1::2]))

    def infer_shape(self, data: Shape) -> Shape:
        if not data or len(self.pad_width) != 2 * len(data):
            raise MXNetError(f"pad_width {self.pad_width} needs two widths for each axis of {data}")
        for size, widest in zip(data, map(max, self.margins())):
            least = {"constant": 0, "edge": 1, "reflect": widest + 1}[self.mode]
            if widest and size < least:
                raise MXNetError(
                    f"shape {data} is too small for {self.mode} pad_width {self.pad_width}"
                )
        return tuple(size + sum(margin) for size, margin in zip(data, self.margins()))

    def reference(self, data: Array) -> Any:
        if self.mode != "constant":
            return np.pad(data, self.margins(), self.mode)
        value = self.element("constant_value", data.dtype)
        return np.pad(data, self.margins(), constant_values=value)

    def backward(self, grad: Array, shapes: Shapes) -> Any:
        for axis, (size, margin) in enumerate(zip(shapes[0], self.margins())):
            if self.mode == "constant" or not any(margin):
                grad = grad[(slice(None),) * axis + (slice(margin[0], margin[0] + size),)]
            else:
                sources = np.pad(np.arange(size), margin, self.mode)
                unpadded = shapes[0][: axis + 1] + grad.shape[axis + 1 :]
                grad = np.asarray(take_gradient(grad, sources, unpadded, axis))
        return grad
