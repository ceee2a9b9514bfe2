"""Copies of an array in which some elements are replaced."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.index.coordinates import ScatterND
from addback.ops.definitions.shape.slicing import Slice
from addback.ops.definitions.shared.integers import KeepsIntegers
from addback.ops.definitions.shared.positions import positions
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register


class _SliceAssignment(Op):
    """Subclasses declare the slice's attributes where MXNet's positional order has them."""

    def bounds(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("begin", "end", "step")}

    @property
    def part(self) -> Slice:
        return Slice(**self.bounds())

    def validate(self) -> None:
        self.part.validate()

    def assigned(self, data: Array, values: Any) -> Array:
        result = data.copy()
        result[self.part.slices()] = values
        return result


@register("_slice_assign", "_crop_assign")
class SliceAssign(_SliceAssignment):
    """A copy of `lhs`, with `rhs` where `slice` would take it from."""

    inputs = ("lhs", "rhs")

    begin: tuple[int | None, ...]
    end: tuple[int | None, ...]
    step: tuple[int | None, ...] = ()

    def parameter_shapes(self, lhs: Shape) -> Mapping[str, Shape]:
        return {"rhs": self.part.infer_shape(lhs)}

    def reference(self, lhs: Array, rhs: Array) -> Any:
        return self.assigned(lhs, rhs)

    def gradient(self, F: Namespace[Any], grad: Any) -> Any:
        return F._slice_assign_scalar(grad, **self.bounds()), F.slice(grad, **self.bounds())


@register("_slice_assign_scalar", "_crop_assign_scalar")
class SliceAssignScalar(_SliceAssignment, KeepsIntegers):
    """A copy of x, with `scalar` in all that `slice` would take."""

    scalar: float = 0.0
    begin: tuple[int | None, ...]
    end: tuple[int | None, ...]
    step: tuple[int | None, ...] = ()

    def infer_shape(self, data: Shape) -> Shape:
        self.part.ranges(data)
        return data

    def reference(self, data: Array) -> Any:
        return self.assigned(data, self.element("scalar", data.dtype))

    def gradient(self, F: Namespace[Any], grad: Any) -> Any:
        return F._slice_assign_scalar(grad, **self.bounds())


def _points(indices: Array, shape: Shape) -> tuple[Array, ...]:
    return tuple(positions(along, size, "signed") for along, size in zip(indices, shape))


@register("_scatter_set_nd")
class ScatterSetND(Op):
    """As `scatter_nd` of `rhs`, but into a copy of `lhs`, which has `shape`."""

    inputs = ("lhs", "rhs", "indices")
    own_dtype = no_gradient = ("indices",)

    shape: tuple[int, ...]

    def infer_shape(self, lhs: Shape, rhs: Shape, indices: Shape) -> Shape:
        if lhs != self.shape:
            raise MXNetError(f"lhs has shape {lhs}, expected {self.shape}")
        return ScatterND(shape=lhs).infer_shape(rhs, indices)

    def reference(self, lhs: Array, rhs: Array, indices: Array) -> Any:
        result = lhs.copy()
        result[_points(indices, self.shape)] = rhs
        return result

    def backward(self, grad: Array, rhs: Array, indices: Array) -> Any:
        for_rhs = ScatterND(shape=self.shape).backward(grad, rhs, indices)
        return self.reference(grad, np.zeros_like(rhs), indices), for_rhs


@register("fill_element_0index")
class FillElement(Op):
    """A copy of the matrix `lhs` with y[i, rhs[i]] = mhs[i]."""

    inputs = ("lhs", "mhs", "rhs")
    own_dtype = no_gradient = ("rhs",)

    def parameter_shapes(self, lhs: Shape) -> Mapping[str, Shape]:
        if len(lhs) != 2:
            raise MXNetError(f"lhs has shape {lhs}, expected (rows, columns)")
        return {"mhs": lhs[:1], "rhs": lhs[:1]}

    def reference(self, lhs: Array, mhs: Any, rhs: Array) -> Any:
        result = lhs.copy()
        result[np.arange(len(lhs)), positions(rhs, lhs.shape[1], "raise")] = mhs
        return result

    def backward(self, grad: Array, rhs: Array) -> Any:
        return self.reference(grad, 0, rhs), grad[np.arange(len(grad)), rhs.astype(np.intp)]
