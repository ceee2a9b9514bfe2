"""Diagonals and triangles of matrices."""

from __future__ import annotations

import math
from typing import Any

from addback.core.errors import BadValue
from addback.core.types import DType
from addback.ops.composite import Composite, cast
from addback.ops.definitions.numpy.enlarging import broadcast
from addback.ops.definitions.numpy.promotion import counting
from addback.ops.definitions.shared.broadcasting import reshaped
from addback.ops.gradient import Namespace
from addback.ops.registry import register


@register("_np_diag")
class Diag(Composite):
    """`np.diag`."""

    k: int = 0

    def expand(self, F: Namespace[Any], data: Any) -> Any:
        if len(data.shape) not in (1, 2):
            raise BadValue(f"data has shape {data.shape}, expected a vector or a matrix")
        return F.diag(data, k=self.k)


@register("_np_diagflat")
class DiagFlat(Composite):
    """`np.diagflat`."""

    k: int = 0

    def expand(self, F: Namespace[Any], data: Any) -> Any:
        return F.diag(reshaped(F, data, (math.prod(data.shape),)), k=self.k)


@register("_np_diagonal")
class Diagonal(Composite):
    """`np.diagonal`."""

    offset: int = 0
    axis1: int = 0
    axis2: int = 1

    def expand(self, F: Namespace[Any], data: Any) -> Any:
        if len(data.shape) < 2:
            raise BadValue(f"data has shape {data.shape}, expected at least two axes")
        return F.diag(data, k=self.offset, axis1=self.axis1, axis2=self.axis2)


@register("_np_trace")
class Trace(Diagonal):
    """`np.trace`."""

    def infer_dtype(self, data: DType) -> DType:
        return counting(data)

    def expand(self, F: Namespace[Any], data: Any) -> Any:
        return F.sum(cast(F, super().expand(F, data), counting(data.dtype)), axis=-1)


@register("_npi_tril")
class Tril(Composite):
    """`np.tril`. A vector stands for each row of a square matrix."""

    k: int = 0

    def expand(self, F: Namespace[Any], data: Any) -> Any:
        if not data.shape:
            raise BadValue("data has shape (), expected at least one axis")
        shape = data.shape if data.shape[1:] else data.shape * 2
        is_kept = F._npi_tri(N=shape[-2], M=shape[-1], k=self.k, dtype=data.dtype)
        data = broadcast(F, data, shape)
        # Not a product, in which NaN and infinity would outlast a zero.
        return F.where(broadcast(F, is_kept, shape), data, F.zeros(data))
