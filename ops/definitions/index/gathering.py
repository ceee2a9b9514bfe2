"""Selecting elements by indices or by a condition."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from addback.core.entries import Entries
from addback.core.errors import MXNetError
from addback.core.spec import CSR, DENSE, ROW_SPARSE, Spec
from addback.core.types import FLOAT32, Array, DType, Shape
from addback.ops import formula as f
from addback.ops.definitions.reduce.reduction import Sum
from addback.ops.definitions.shared.axes import normalize_axis
from addback.ops.definitions.shared.integers import KeepsIntegers
from addback.ops.definitions.shared.positions import positions, take_gradient
from addback.ops.definitions.shared.sparse import csr_rows
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register

Shapes = tuple[Shape, ...]


@register("take")
class Take(Op):
    """y[i..., j..., k...] = a[i..., indices[j...], k...], where `axis` is the one indexed.

    Indices are truncated. `mode` says what becomes of one outside [0, size).
    """

    inputs = ("a", "indices")
    own_dtype = no_gradient = ("indices",)

    axis: int = 0
    mode: Literal["clip", "raise", "wrap"] = "clip"

    def infer_shape(self, a: Shape, indices: Shape) -> Shape:
        axis = normalize_axis(self.axis, a)
        return a[:axis] + indices + a[axis + 1 :]

    def reference(self, a: Array, indices: Array) -> Any:
        return a.take(positions(indices, a.shape[self.axis], self.mode), self.axis)

    def infer_storage(self, a: Spec, indices: Spec) -> str:
        is_of_rows = a.stype == CSR and self.axis in (0, -2) and len(indices.shape) == 1
        return CSR if is_of_rows else DENSE

    def sparse_inputs(self, a: Spec, indices: Spec) -> Collection[int] | None:
        is_of_rows = a.stype == ROW_SPARSE and normalize_axis(self.axis, a.shape) == 0
        return [0] if is_of_rows or self.infer_storage(a, indices) == CSR else None

    def sparse_reference(self, a: Entries, indices: Array) -> Any:
        rows = positions(indices, a.shape[0], self.mode).reshape(-1)
        return csr_rows(a, rows) if a.stype == CSR else a.at(rows)

    def backward(self, grad: Array, indices: Array, shapes: Shapes) -> Any:
        axis = normalize_axis(self.axis, shapes[0])
        return take_gradient(grad, positions(indices, shapes[0][axis], self.mode), shapes[0], axis)


@register("pick", "choose_element_0index")
class Pick(Op):
    """y[i..., k...] = data[i..., index[i..., k...], k...], where `axis` is the one indexed.

    `index` lacks that axis, or has size 1 there. `mode` says what becomes of one outside [0, size).
    """

    inputs = ("data", "index")
    own_dtype = no_gradient = ("index",)

    axis: int = -1
    keepdims: bool = False
    mode: Literal["clip", "wrap"] = "clip"

    def picked_shape(self, data: Shape, keepdims: bool) -> Shape:
        return Sum(axis=(self.axis,)).reduced_shape(data, keepdims)

    def expected_shapes(self, shapes: Sequence[Shape | None]) -> Mapping[str, Shape]:
        data, index = shapes
        if data is None:
            return {}
        return {"index": self.picked_shape(data, len(data) == (1 if index is None else len(index)))}

    def infer_shape(self, data: Shape, index: Shape) -> Shape:
        return self.picked_shape(data, self.keepdims)

    def chosen(self, index: Array, data: Shape) -> Any:
        return positions(index, data[self.axis], self.mode).reshape(self.picked_shape(data, True))

    def reference(self, data: Array, index: Array) -> Any:
        return np.take_along_axis(data, self.chosen(index, data.shape), self.axis)

    def backward(self, grad: Array, index: Array, shapes: Shapes) -> Any:
        result, chosen = np.zeros(shapes[0], grad.dtype), self.chosen(index, shapes[0])
        np.put_along_axis(result, chosen, grad.reshape(chosen.shape), self.axis)
        return result


@register("batch_take")
class BatchTake(Op):
    """y[i] = a[i, indices[i]]. Indices are clipped to the rows."""

    inputs = ("a", "indices")
    own_dtype = no_gradient = ("indices",)

    def infer_shape(self, a: Shape, indices: Shape) -> Shape:
        if len(a) != 2 or math.prod(indices) != a[0]:
            raise MXNetError(
                f"expected a matrix and an index per row, got shapes {a} and {indices}"
            )
        return indices

    def reference(self, a: Array, indices: Array) -> Any:
        return Pick().reference(a, indices)

    def backward(self, grad: Array, indices: Array, shapes: Shapes) -> Any:
        return Pick().backward(grad, indices, shapes)


@register("one_hot")
class OneHot(KeepsIntegers):
    """y[i..., j] = on_value where indices[i...] is j, and else off_value, for j below `depth`."""

    inputs = own_dtype = ("indices",)
    differentiable = False

    depth: int
    on_value: float = 1.0
    off_value: float = 0.0
    dtype: DType = FLOAT32

    def validate(self) -> None:
        if self.depth < 0:
            raise MXNetError(f"depth is {self.depth}, expected at least 0")

    def infer_shape(self, indices: Shape) -> Shape:
        return (*indices, self.depth)

    def infer_dtype(self, indices: DType) -> DType:
        return self.dtype

    def reference(self, indices: Array) -> Any:
        off, on = self.element("off_value", self.dtype), self.element("on_value", self.dtype)
        result, flat = np.full((indices.size, self.depth), off), indices.astype(np.float64).ravel()
        rows = np.flatnonzero((flat > -1) & (np.trunc(flat) < self.depth))
        result[rows, flat[rows].astype(np.intp)] = on
        return result


@register("where")
class Where(Op):
    """x where `condition` is nonzero, and y elsewhere. A vector of conditions chooses rows."""

    inputs = ("condition", "x", "y")
    own_dtype = no_gradient = ("condition",)

    def expected_shapes(self, shapes: Sequence[Shape | None]) -> Mapping[str, Shape]:
        condition, x, y = shapes
        chooses_rows = condition is not None and len(condition) == 1
        shape = next(
            (s for s in (x, y, None if chooses_rows else condition) if s is not None), None
        )
        if shape is None:
            return {}
        return {"condition": shape[:1] if chooses_rows else shape, "x": shape, "y": shape}

    def infer_shape(self, condition: Shape, x: Shape, y: Shape) -> Shape:
        return x

    def reference(self, condition: Array, x: Array, y: Array) -> Any:
        return np.where(condition.reshape(condition.shape + (1,) * (x.ndim - condition.ndim)), x, y)

    def formula(self, inputs: list[f.Term], shapes: tuple[Shape, ...]) -> f.Term | None:
        return f.select(*inputs) if shapes[0] == shapes[1] else None

    def gradient(
        self, F: Namespace[Any], grad: Any, condition: Any, needed: tuple[bool, ...]
    ) -> Any:
        zeros = F.zeros(grad)
        return (
            F.where(condition, grad, zeros) if needed[0] else None,
            F.where(condition, zeros, grad) if needed[1] else None,
        )
