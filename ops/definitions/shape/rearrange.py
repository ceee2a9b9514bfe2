"""Permuting axes and elements, and joining arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from addback.core.entries import Entries
from addback.core.errors import MXNetError
from addback.core.spec import CSR, DENSE, Spec
from addback.core.strides import Region
from addback.core.types import Array, Shape
from addback.ops.definitions.shape.views import ExpandDims
from addback.ops.definitions.shared.axes import normalize_axes, normalize_axis
from addback.ops.definitions.shared.broadcasting import reshaped
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register


class Permutation(Op):
    def order(self, data: Shape) -> tuple[int, ...]:
        """The axis of x that each axis of the result is."""
        raise NotImplementedError

    def infer_shape(self, data: Shape) -> Shape:
        return tuple(data[axis] for axis in self.order(data))

    def reference(self, data: Array) -> Any:
        return data.transpose(self.order(data.shape))

    def regions(self, data: Region) -> list[Region]:
        return [data.transposed(self.order(data.shape))]

    def gradient(self, F: Namespace[Any], grad: Any, shapes: tuple[Shape, ...]) -> Any:
        order = self.order(shapes[0])
        return F.transpose(grad, axes=tuple(map(order.index, range(len(order)))))


@register("transpose")
class Transpose(Permutation):
    """Axis i of the result is axis `axes[i]` of x. By default the axes are reversed."""

    axes: tuple[int, ...] = ()

    def order(self, data: Shape) -> tuple[int, ...]:
        if not self.axes:
            return tuple(reversed(range(len(data))))
        if len(self.axes) != len(data):
            raise MXNetError(f"axes {self.axes} do not name every axis of shape {data} once")
        return normalize_axes(self.axes, data)


@register("SwapAxis", "swapaxes")
class SwapAxis(Permutation):
    """x with axes `dim1` and `dim2` exchanged."""

    dim1: int = 0
    dim2: int = 0

    def order(self, data: Shape) -> tuple[int, ...]:
        first, second = normalize_axis(self.dim1, data), normalize_axis(self.dim2, data)
        return tuple({first: second, second: first}.get(axis, axis) for axis in range(len(data)))


@register("reverse", "flip")
class Reverse(Op):
    """x with its elements in reverse order along each axis in `axis`."""

    same_shape = True

    axis: tuple[int, ...]

    def infer_shape(self, data: Shape) -> Shape:
        normalize_axes(self.axis, data)
        return data

    def reference(self, data: Array) -> Any:
        return np.flip(data, self.axis)

    def regions(self, data: Region) -> list[Region]:
        axes = normalize_axes(self.axis, data.shape)
        return [
            data.sliced([range(n)[:: -1 if i in axes else 1] for i, n in enumerate(data.shape)])
        ]

    def gradient(self, F: Namespace[Any], grad: Any) -> Any:
        return F.reverse(grad, axis=self.axis)


class _Blockwise(Op):
    block_size: int

    def validate(self) -> None:
        if self.block_size < 1:
            raise MXNetError(f"block_size is {self.block_size}, expected at least 1")


@register("depth_to_space")
class DepthToSpace(_Blockwise):
    """y[n, c, h * b + i, w * b + j] = x[n, (i * b + j) * C + c, h, w].

    b is `block_size`, and C is the number of channels of y.
    """

    def infer_shape(self, data: Shape) -> Shape:
        b = self.block_size
        if len(data) != 4 or data[1] % (b * b):
            raise MXNetError(f"data has shape {data}, expected NCHW with C a multiple of {b * b}")
        return (data[0], data[1] // (b * b), data[2] * b, data[3] * b)

    def reference(self, data: Array) -> Any:
        (n, c, h, w), b = data.shape, self.block_size
        return data.reshape(n, b, b, c // (b * b), h, w).transpose(0, 3, 4, 1, 5, 2)

    def regions(self, data: Region) -> list[Region]:
        (n, c, h, w), b = data.shape, self.block_size
        return [data.split((n, b, b, c // (b * b), h, w)).transposed((0, 3, 4, 1, 5, 2))]

    def gradient(self, F: Namespace[Any], grad: Any) -> Any:
        return F.space_to_depth(grad, block_size=self.block_size)


@register("space_to_depth")
class SpaceToDepth(_Blockwise):
    """y[n, (i * b + j) * C + c, h, w] = x[n, c, h * b + i, w * b + j].

    b is `block_size`, and C is the number of channels of x.
    """

    def infer_shape(self, data: Shape) -> Shape:
        b = self.block_size
        if len(data) != 4 or data[2] % b or data[3] % b:
            raise MXNetError(f"data has shape {data}, expected NCHW with H and W multiples of {b}")
        return (data[0], data[1] * b * b, data[2] // b, data[3] // b)

    def reference(self, data: Array) -> Any:
        (n, c, h, w), b = data.shape, self.block_size
        return data.reshape(n, c, h // b, b, w // b, b).transpose(0, 3, 5, 1, 2, 4)

    def regions(self, data: Region) -> list[Region]:
        (n, c, h, w), b = data.shape, self.block_size
        return [data.split((n, c, h // b, b, w // b, b)).transposed((0, 3, 5, 1, 2, 4))]

    def gradient(self, F: Namespace[Any], grad: Any) -> Any:
        return F.depth_to_space(grad, block_size=self.block_size)


@register("diag")
class Diag(Op):
    """Diagonal `k` (upwards from the main one) of axes `axis1` and `axis2`, as the last axis.

    For a vector, the square matrix that has it as that diagonal.
    """

    k: int = 0
    axis1: int = 0
    axis2: int = 1

    def infer_shape(self, data: Shape) -> Shape:
        if len(data) == 1:
            return (data[0] + abs(self.k),) * 2
        axes = normalize_axes((self.axis1, self.axis2), data)
        length = min(data[axes[0]] + min(self.k, 0), data[axes[1]] - max(self.k, 0))
        if length < 1 and 0 not in data and not self.np_shape:
            raise MXNetError(f"k is {self.k}, but data of shape {data} has no such diagonal")
        return (*(size for axis, size in enumerate(data) if axis not in axes), max(length, 0))

    def diagonal(self, length: int) -> tuple[Any, ...]:
        steps = np.arange(length)
        return ..., steps + max(-self.k, 0), steps + max(self.k, 0)

    def matrices(self, array: Array) -> Array:
        return np.moveaxis(array, (self.axis1, self.axis2), (-2, -1))

    def reference(self, data: Array) -> Any:
        if data.ndim == 1:
            return np.diag(data, self.k)
        return self.matrices(data)[self.diagonal(self.infer_shape(data.shape)[-1])]

    def backward(self, grad: Array, shapes: tuple[Shape, ...]) -> Any:
        if len(shapes[0]) == 1:
            return np.diag(grad, self.k)
        result = np.zeros(shapes[0], grad.dtype)
        self.matrices(result)[self.diagonal(grad.shape[-1])] = grad
        return result


@register("stack")
class Stack(Op):
    """Joins inputs of one shape along a new axis, which is `axis` of the result."""

    variadic = "num_args"

    axis: int = 0
    num_args: int

    def validate(self) -> None:
        if self.num_args < 1:
            raise MXNetError("takes at least one input")

    def parameter_shapes(self, first: Shape) -> Mapping[str, Shape]:
        return dict.fromkeys(self.input_names(), first)

    def infer_shape(self, *shapes: Shape) -> Shape:
        sizes = list(ExpandDims(axis=self.axis).infer_shape(shapes[0]))
        sizes[self.axis] = self.num_args
        return tuple(sizes)

    def reference(self, *arrays: Array) -> Any:
        return np.stack(arrays, self.axis)

    def places(self, whole: Region, shapes: Sequence[Shape]) -> list[Region]:
        return [whole.cut(self.axis, i, 1).split(shape) for i, shape in enumerate(shapes)]

    def gradient(self, F: Namespace[Any], grad: Any, shapes: tuple[Shape, ...]) -> Any:
        parts = F.split(grad, num_outputs=self.num_args, axis=self.axis) if shapes[1:] else [grad]
        return [reshaped(F, part, shapes[0]) for part in parts]


@register("Concat", "concat")
class Concat(Op):
    """Joins the inputs along axis `dim`. Their other sizes must agree."""

    variadic = "num_args"

    num_args: int
    dim: int = 1

    def validate(self) -> None:
        if self.num_args < 1:
            raise MXNetError("takes at least one input")

    def infer_shape(self, *shapes: Shape) -> Shape:
        first = shapes[0]
        axis = normalize_axis(self.dim, first)
        before, after = first[:axis], first[axis + 1 :]
        for shape in shapes:
            if (len(shape), shape[:axis], shape[axis + 1 :]) != (len(first), before, after):
                raise MXNetError(f"cannot join shapes {first} and {shape} along dim {self.dim}")
        return (*before, sum(shape[axis] for shape in shapes), *after)

    def reference(self, *arrays: Array) -> Any:
        return np.concatenate(arrays, self.dim)

    def infer_storage(self, *inputs: Spec) -> str:
        return CSR if {x.stype for x in inputs} == {CSR} and self.dim in (0, -2) else DENSE

    def sparse_reference(self, *parts: Entries) -> Any:
        starts = accumulate((part.extent for part in parts), initial=0)
        keys = np.concatenate([part.keys + start for part, start in zip(parts, starts)])
        values = np.concatenate([part.values for part in parts])
        return Entries(self.infer_shape(*(part.shape for part in parts)), CSR, keys, values)

    def places(self, whole: Region, shapes: Sequence[Shape]) -> list[Region]:
        """Where in the output each input goes."""
        sizes = [shape[self.dim] for shape in shapes]
        return [
            whole.cut(self.dim, end - size, size) for end, size in zip(accumulate(sizes), sizes)
        ]

    def gradient(
        self, F: Namespace[Any], grad: Any, shapes: tuple[Shape, ...], needed: tuple[bool, ...]
    ) -> Any:
        parts, end = [], 0
        for shape, wanted in zip(shapes, needed):
            begin, end = end, end + shape[self.dim]
            cut = wanted and begin < end
            parts.append(F.slice_axis(grad, axis=self.dim, begin=begin, end=end) if cut else None)
        return parts
