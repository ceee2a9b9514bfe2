"""Arrays that spell out positions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, DType, Shape
from addback.ops.definitions.shared.axes import normalize_axis
from addback.ops.definitions.shared.positions import positions
from addback.ops.operator import Op
from addback.ops.patch import Patch
from addback.ops.registry import register


@register("_contrib_index_array")
class IndexArray(Op):
    """y[i..., :] = the coordinates i..., or those along `axes`, as int64."""

    shape_only = ("data",)
    differentiable = False

    axes: tuple[int, ...] | None = None

    def chosen(self, data: Shape) -> Sequence[int]:
        return (
            range(len(data)) if self.axes is None else [normalize_axis(x, data) for x in self.axes]
        )

    def infer_shape(self, data: Shape) -> Shape:
        return (*data, len(self.chosen(data)))

    def infer_dtype(self, data: DType) -> DType:
        return np.dtype("int64")

    def reference(self, data: Array) -> Any:
        result = np.empty(self.infer_shape(data.shape), np.int64)
        coordinates = np.indices(data.shape, sparse=True)
        for place, axis in enumerate(self.chosen(data.shape)):
            result[..., place] = coordinates[axis]
        return result


@register("_onehot_encode")
class OneHotEncode(Op):
    """Zeros like the matrix `rhs`, with y[i, lhs[i]] = 1."""

    inputs = ("lhs", "rhs")
    own_dtype = ("lhs",)
    shape_only = ("rhs",)
    differentiable = False

    def infer_shape(self, lhs: Shape, rhs: Shape) -> Shape:
        if len(rhs) != 2 or lhs != rhs[:1]:
            raise MXNetError(f"shapes {lhs} and {rhs} are not (rows,) and (rows, classes)")
        return rhs

    def reference(self, lhs: Array, rhs: Array) -> Any:
        key = np.arange(len(lhs)), positions(lhs, rhs.shape[1], "raise")
        return Patch(rhs.shape, key, np.ones((), rhs.dtype))
