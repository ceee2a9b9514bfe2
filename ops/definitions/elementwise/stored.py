"""Arithmetic on just what a sparse array stores. On a dense array it is the ordinary kind."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from addback.core.entries import Entries
from addback.core.spec import DENSE, ROW_SPARSE, Spec
from addback.core.types import Array
from addback.ops.definitions.elementwise.arithmetic import ElemwiseDiv, MinusScalar, PlusScalar
from addback.ops.definitions.shared.sparse import rows_at
from addback.ops.operator import Op
from addback.ops.registry import register


class OnStored(Op):
    """A sparse result stores what the first input stores, and is 0 elsewhere."""

    def infer_storage(self, data: Spec, *others: Spec) -> str:
        return data.stype


@register("_scatter_plus_scalar")
class PlusOnStored(OnStored, PlusScalar):
    """y = x + scalar, for the elements that x stores."""


@register("_scatter_minus_scalar")
class MinusOnStored(OnStored, MinusScalar):
    """y = x - scalar, for the elements that x stores."""


@register("_scatter_elemwise_div")
class DivOnStored(OnStored, ElemwiseDiv):
    """y = lhs / rhs. Of a row-sparse lhs only the stored rows are divided."""

    def infer_storage(self, data: Spec, *others: Spec) -> str:
        return ROW_SPARSE if data.stype == ROW_SPARSE else DENSE

    def sparse_inputs(self, lhs: Spec, rhs: Spec) -> Collection[int] | None:
        if lhs.stype != ROW_SPARSE:
            return None
        return [0, 1] if rhs.stype == ROW_SPARSE else [0]

    def sparse_reference(self, lhs: Entries, rhs: Entries | Array) -> Any:
        return lhs.with_values(self.reference(lhs.values, rows_at(rhs, lhs.keys)))
