"""The norms of vectors and of matrices."""

from __future__ import annotations

import math
from typing import Any

from addback.core.errors import BadValue
from addback.core.types import DType, Shape
from addback.ops.composite import Composite, cast
from addback.ops.definitions.numpy.promotion import floating
from addback.ops.definitions.shared.axes import normalize_axes
from addback.ops.definitions.shared.broadcasting import reshaped
from addback.ops.gradient import Namespace
from addback.ops.registry import register

# The values of `flag` in graph files. With the first two, `ord` says which norm is meant.
BY_ORDER, SPECTRAL, OF_ALL_ELEMENTS, FROBENIUS, NUCLEAR = -1, 0, -2, 1, 2


@register("_npi_norm")
class Norm(Composite):
    """`np.linalg.norm`."""

    ord: float = 2.0
    axis: tuple[int, ...] | None = None
    keepdims: bool = False
    flag: int = BY_ORDER

    def infer_dtype(self, data: DType) -> DType:
        return floating(data)

    def expand(self, F: Namespace[Any], data: Any) -> Any:
        x, every = cast(F, data, floating(data.dtype)), tuple(range(len(data.shape)))
        axes = every if self.axis is None else normalize_axes(self.axis, x.shape)
        if self.flag == OF_ALL_ELEMENTS or (self.flag == FROBENIUS and len(axes) in (1, 2)):
            norm = F.norm(x, axis=axes) if axes else F.abs(x)
        elif len(axes) == 1 and self.flag != NUCLEAR:
            norm = self._of_vectors(F, x, axes)
        elif len(axes) == 2:
            norm = self._of_matrices(F, x, *axes)
        else:
            expected = "two" if self.flag == NUCLEAR else "one or two"
            raise BadValue(f"this norm takes {expected} axes, got {axes} of shape {x.shape}")
        kept = tuple(1 if i in axes else size for i, size in enumerate(x.shape))
        dropped = tuple(size for i, size in enumerate(x.shape) if i not in axes)
        return reshaped(F, norm, kept if self.keepdims else dropped)

    def _extreme(self, F: Namespace[Any], x: Any, axis: Any) -> Any:
        return (F.max if self.ord > 0 else F.min)(x, axis=axis)

    def _of_vectors(self, F: Namespace[Any], x: Any, axes: Shape) -> Any:
        if self.ord in (1, 2):
            return F.norm(x, ord=int(self.ord), axis=axes)
        if self.ord == 0:
            return F.sum(F._not_equal_scalar(x, scalar=0), axis=axes)
        if math.isinf(self.ord):
            return self._extreme(F, F.abs(x), axes)
        total = F.sum(F._power_scalar(F.abs(x), scalar=self.ord), axis=axes)
        return F._power_scalar(total, scalar=1 / self.ord)

    def _of_matrices(self, F: Namespace[Any], x: Any, rows: int, columns: int) -> Any:
        if self.flag == NUCLEAR or abs(self.ord) == 2:
            values = F._npi_svd(F._np_moveaxis(x, source=(rows, columns), destination=(-2, -1)))[1]
            return F.sum(values, axis=-1) if self.flag == NUCLEAR else self._extreme(F, values, -1)
        if abs(self.ord) not in (1, math.inf):
            raise BadValue(f"ord is {self.ord}; matrices take 'fro', 'nuc', ±1, ±2 or ±inf")
        sums = F.sum(F.abs(x), axis=rows if abs(self.ord) == 1 else columns, keepdims=True)
        return self._extreme(F, sums, (rows, columns))
