"""Selecting by a mask, which gives a shape that depends on its values."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.shared.axes import normalize_axis
from addback.ops.operator import UNKNOWN, Op
from addback.ops.patch import Patch
from addback.ops.registry import register


@register("_contrib_boolean_mask")
class BooleanMask(Op):
    """The slices of `data` along `axis` for which the vector `index` is not zero.

    `size` says how many there are. Without it, a graph is cut here, and compiled for each number.
    """

    inputs = ("data", "index")
    own_dtype = no_gradient = ("index",)

    axis: int = 0
    size: int | None = None

    @property
    def sized_by_values(self) -> bool:  # type: ignore[override]
        return self.size is None

    def sized(self, data: Any, index: Any) -> Self:
        return self.replace(size=int(np.count_nonzero(index._elements())))

    def parameter_shapes(self, data: Shape) -> dict[str, Shape]:
        return {"index": (data[normalize_axis(self.axis, data)],)}

    def infer_shape(self, data: Shape, index: Shape) -> Shape:
        axis = normalize_axis(self.axis, data)
        return (*data[:axis], UNKNOWN if self.size is None else self.size, *data[axis + 1 :])

    def _key(self, index: Array, rank: int) -> tuple[Any, ...]:
        (kept,) = index.nonzero()
        if len(kept) != self.size:
            raise MXNetError(f"index selects {len(kept)} slices, but size is {self.size}")
        return (*[slice(None)] * (self.axis % rank), kept)

    def reference(self, data: Array, index: Array) -> Any:
        return data[self._key(index, data.ndim)]

    def backward(self, grad: Array, index: Array, shapes: tuple[Shape, ...]) -> Any:
        return Patch(shapes[0], self._key(index, len(shapes[0])), grad)
