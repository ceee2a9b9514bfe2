"""Selecting and counting what a sparse array stores."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np

from addback.core.entries import Entries, distinct
from addback.core.errors import MXNetError
from addback.core.spec import CSR, ROW_SPARSE, Spec
from addback.core.types import Array, DType, Shape
from addback.ops.definitions.reduce.reduction import Sum
from addback.ops.definitions.shared.positions import positions
from addback.ops.definitions.shared.sparse import rows_at, sparse_sum
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register


@register("_sparse_retain")
class Retain(Op):
    """A row-sparse array that stores the rows of `data` at `indices`, and is zero elsewhere.

    The indices may come in any order and shape, and may repeat.
    """

    inputs = ("data", "indices")
    own_dtype = no_gradient = ("indices",)

    def infer_shape(self, data: Shape, indices: Shape) -> Shape:
        if not data:
            raise MXNetError("data has no axes, expected at least 1")
        return data

    def infer_storage(self, data: Spec, indices: Spec) -> str:
        return ROW_SPARSE

    def sparse_inputs(self, data: Spec, indices: Spec) -> Collection[int]:
        return [0]

    def reference(self, data: Array, indices: Array) -> Any:
        rows, kept = positions(indices, len(data), "raise"), np.zeros_like(data)
        kept[rows] = data[rows]
        return kept

    def sparse_reference(self, data: Entries | Array, indices: Array) -> Any:
        rows = distinct(np.sort(positions(indices, data.shape[0], "raise"), axis=None))
        table = data.stored_as(ROW_SPARSE) if isinstance(data, Entries) else data
        return Entries(data.shape, ROW_SPARSE, rows, rows_at(table, rows))

    def gradient(self, F: Namespace[Any], grad: Any, indices: Any) -> Any:
        return F._sparse_retain(grad, indices)


@register("_contrib_getnnz")
class CountStored(Op):
    """How many elements a CSR matrix stores along `axis` (default: in all), as int64.

    Of any other array it counts those that are not zero.
    """

    differentiable = False

    axis: int | None = None

    @property
    def summing(self) -> Sum:
        return Sum(axis=None if self.axis is None else (self.axis,))

    def infer_shape(self, data: Shape) -> Shape:
        return self.summing.infer_shape(data)

    def infer_dtype(self, data: DType) -> DType:
        return np.dtype("int64")

    def sparse_inputs(self, data: Spec) -> Collection[int]:
        return [0]

    def reference(self, data: Array) -> Any:
        return np.count_nonzero(data, self.axis)

    def sparse_reference(self, data: Entries) -> Any:
        counted = np.ones_like(data.keys) if data.stype == CSR else (data.values != 0).astype(int)
        return sparse_sum(data.with_values(counted), self.summing.axes(data.shape))
