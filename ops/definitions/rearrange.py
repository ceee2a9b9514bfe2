"""Permuting axes and joining arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.axes import normalize_axes, normalize_axis
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register


@register("transpose")
class Transpose(Op):
    """Axis i of the result is axis `axes[i]` of x. By default the axes are reversed."""

    axes: tuple[int, ...] = ()

    def order(self, data: Shape) -> tuple[int, ...]:
        if not self.axes:
            return tuple(reversed(range(len(data))))
        if len(self.axes) != len(data):
            raise MXNetError(f"axes {self.axes} do not name every axis of shape {data} once")
        return normalize_axes(self.axes, data)

    def infer_shape(self, data: Shape) -> Shape:
        return tuple(data[axis] for axis in self.order(data))

    def reference(self, data: Array) -> Any:
        return data.transpose(self.order(data.shape))

    def gradient(self, F: Namespace[Any], grad: Any, shapes: tuple[Shape, ...]) -> Any:
        order = self.order(shapes[0])
        return F.transpose(grad, axes=tuple(map(order.index, range(len(order)))))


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

    def gradient(
        self, F: Namespace[Any], grad: Any, shapes: tuple[Shape, ...], needed: tuple[bool, ...]
    ) -> Any:
        parts, end = [], 0
        for shape, wanted in zip(shapes, needed):
            begin, end = end, end + shape[self.dim]
            cut = wanted and begin < end
            parts.append(F.slice_axis(grad, axis=self.dim, begin=begin, end=end) if cut else None)
        return parts
