"""Operators that keep the elements and their order."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape, check_shape
from addback.ops.definitions.shared.axes import normalize_axes
from addback.ops.definitions.shared.broadcasting import reshaped
from addback.ops.gradient import Namespace
from addback.ops.operator import UNKNOWN, Op
from addback.ops.registry import register


class View(Op):
    """The output holds the elements of input 0 in the same order."""

    is_view = True

    def reference(self, data: Array) -> Any:
        return data

    def gradient(self, F: Namespace[Any], grad: Any, shapes: tuple[Shape, ...]) -> Any:
        return reshaped(F, grad, shapes[0])


@register("_copy", "identity", "_copyto", "_CrossDeviceCopy")
class Copy(View):
    """y = x."""

    same_shape = True
    keeps_zero = True


@register("BlockGrad", "stop_gradient")
class BlockGrad(View):
    """y = x, but no gradient flows back to x."""

    same_shape = True
    keeps_zero = True
    differentiable = False


def _holding(data: Shape, shape: Shape) -> Shape:
    """`shape`, if it has as many elements as `data`."""
    if math.prod(shape) != math.prod(data):
        raise MXNetError(f"cannot reshape {data} to {shape}: the numbers of elements differ")
    return shape


def _fill_in(sizes: Sequence[int], total: int) -> Shape:
    """`sizes` with its -1, if any, chosen so that their product is `total`."""
    if -1 not in sizes:
        return tuple(sizes)
    known = math.prod(size for size in sizes if size != -1)
    if sizes.count(-1) > 1 or min(sizes) < -1 or known == 0 or total % known:
        raise MXNetError(f"cannot infer a size in {tuple(sizes)} from {total} elements")
    return tuple(total // known if size == -1 else size for size in sizes)


def _decode(codes: Shape, data: Shape) -> list[int]:
    """The sizes that `codes` stand for, -1 excepted. StopIteration if either runs out."""
    sizes: list[int] = []
    source, rest = iter(data), iter(codes)
    for code in rest:
        if code == 0:
            sizes.append(next(source))
        elif code == -2:
            sizes.extend(source)
        elif code == -3:
            sizes.append(next(source) * next(source))
        elif code == -4:
            whole = next(source)
            sizes.extend(_holding((whole,), _fill_in((next(rest), next(rest)), whole)))
        else:
            sizes.append(code)
            next(source, None)
    return sizes


@register("Reshape", "reshape")
class Reshape(View):
    """The same elements in another shape. Besides sizes, `shape` may hold these codes:

    0 keeps the input's size at this position; -1 stands for whatever size is left; -2 keeps all
    remaining sizes; -3 merges two axes; -4 splits one axis into the two sizes that follow it.
    With `reverse`, codes and axes are matched from the right.

    Old graphs give `target_shape`, where 0 is the size left and `keep_highest` keeps axis 0.
    """

    shape: tuple[int, ...] = ()
    reverse: bool = False
    target_shape: tuple[int, ...] = ()
    keep_highest: bool = False

    def validate(self) -> None:
        if min(self.shape, default=0) < -4:
            raise MXNetError(f"shape {self.shape} holds a code below -4")

    def infer_shape(self, data: Shape) -> Shape:
        if self.target_shape and not self.shape:
            sizes = [size or -1 for size in self.target_shape]
            if self.keep_highest:
                sizes[:1] = data[:1]
        else:
            step = -1 if self.reverse else 1
            try:
                sizes = _decode(self.shape[::step], data[::step])[::step]
            except StopIteration:
                raise MXNetError(f"the codes in shape {self.shape} do not fit {data}") from None
        return _holding(data, _fill_in(sizes, math.prod(data)))

    def shapes_from_output(self, output: Shape, *inputs: Shape | None) -> Mapping[str, Shape]:
        """A single unknown size of the data follows from the number of elements."""
        (data,) = inputs
        if data is None or data.count(UNKNOWN) != 1 or 0 in data:
            return {}
        missing = math.prod(output) // math.prod(size for size in data if size != UNKNOWN)
        return {"data": tuple(missing if size == UNKNOWN else size for size in data)}


@register("_reshape_exact")
class ReshapeExact(View):
    """The same elements in `shape`, taken literally: it may have rank 0 or sizes of 0."""

    shape: tuple[int, ...]

    def validate(self) -> None:
        check_shape(self.shape)

    def infer_shape(self, data: Shape) -> Shape:
        return _holding(data, self.shape)

    def result_shapes(self, shapes: Sequence[Shape]) -> list[Shape]:
        super().result_shapes(shapes)
        return [self.shape]


@register("Flatten", "flatten")
class Flatten(View):
    """Shape (d0, d1, ..., dn) becomes (d0, d1 * ... * dn)."""

    def infer_shape(self, data: Shape) -> Shape:
        return (data[0] if data else 1, math.prod(data[1:]))


@register("expand_dims")
class ExpandDims(View):
    """Inserts an axis of size 1, which is `axis` of the result."""

    axis: int

    def infer_shape(self, data: Shape) -> Shape:
        if not -len(data) - 1 <= self.axis <= len(data):
            raise MXNetError(f"axis {self.axis} is out of range for shape {data}")
        axis = self.axis % (len(data) + 1)
        return (*data[:axis], 1, *data[axis:])


@register("squeeze")
class Squeeze(View):
    """Removes the axes in `axis`, which must have size 1, or all axes of size 1."""

    axis: tuple[int, ...] | None = None

    def infer_shape(self, data: Shape) -> Shape:
        if self.axis is None:
            return tuple(size for size in data if size != 1)
        axes = normalize_axes(self.axis, data)
        if any(data[axis] != 1 for axis in axes):
            raise MXNetError(f"cannot squeeze axis {self.axis} of {data}: its size is not 1")
        return tuple(size for axis, size in enumerate(data) if axis not in axes)
