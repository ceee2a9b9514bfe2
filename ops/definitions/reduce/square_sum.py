"""Sums of squares, by which a factorization machine keeps its gradient row-sparse."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np

from addback.core.entries import Entries
from addback.core.errors import MXNetError
from addback.core.spec import DENSE, ROW_SPARSE, Spec
from addback.core.types import Array, Shape
from addback.ops import formula as f
from addback.ops.definitions.reduce.reduction import Reduction
from addback.ops.definitions.shared.broadcasting import reshaped, unbroadcast
from addback.ops.definitions.shared.sparse import sparse_sum
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register


@register("_square_sum")
class SquareSum(Reduction):
    """The sum of x * x along `axis`. Over the rows of a row-sparse x, `keepdims` keeps it so."""

    combines = "sum"
    floats_only = True

    def formula(self, data: f.Term) -> f.Term:
        return f.square(data)

    def reference(self, data: Array) -> Any:
        return np.square(data, dtype=np.float64).sum(self.axes(data.shape))

    def infer_storage(self, data: Spec) -> str:
        is_by_row = self.axes(data.shape) == tuple(range(1, len(data.shape)))
        return data.stype if is_by_row and self.keepdims and data.stype == ROW_SPARSE else DENSE

    def sparse_inputs(self, data: Spec) -> Collection[int]:
        return [0]

    def sparse_reference(self, data: Entries) -> Any:
        squares = data.with_values(np.square(data.values, dtype=np.float64))
        return sparse_sum(squares, self.axes(data.shape))

    def gradient(self, F: Namespace[Any], grad: Any, data: Any) -> Any:
        grad = reshaped(F, grad, self.kept_shape(data.shape))
        return F._mul_scalar(F._scale_rows(data, grad), scalar=2)


@register("_scale_rows")
class ScaleRows(Op):
    """y = data * factors, which broadcast to it. A row-sparse `data` gives a row-sparse y.

    That stores the rows of `factors` if that is row-sparse and as long, and else those of `data`.
    """

    inputs = ("data", "factors")
    floats_only = True

    def infer_shape(self, data: Shape, factors: Shape) -> Shape:
        if len(factors) != len(data) or any(n not in (1, size) for n, size in zip(factors, data)):
            raise MXNetError(f"factors of shape {factors} do not broadcast to {data}")
        return data

    def reference(self, data: Array, factors: Array) -> Any:
        return data * factors

    def formula(self, data: f.Term, factors: f.Term) -> f.Term:
        return data * factors

    def infer_storage(self, data: Spec, factors: Spec) -> str:
        return data.stype if data.stype == ROW_SPARSE else DENSE

    def sparse_inputs(self, data: Spec, factors: Spec) -> Collection[int] | None:
        if data.stype != ROW_SPARSE:
            return None
        return [0, 1] if factors.stype == ROW_SPARSE and factors.shape[0] == data.shape[0] else [0]

    def sparse_reference(self, data: Entries, factors: Entries | Array) -> Any:
        if isinstance(factors, Entries):
            return data._replace(keys=factors.keys, values=data.at(factors.keys) * factors.values)
        return data.with_values(data.values * (factors[data.keys] if len(factors) > 1 else factors))

    def gradient(self, F: Namespace[Any], grad: Any, data: Any, factors: Any) -> Any:
        return F._scale_rows(grad, factors), unbroadcast(
            F, F.elemwise_mul(grad, data), factors.shape
        )
