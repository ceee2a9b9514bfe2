"""Elements and their positions, chosen by index or by value."""

from __future__ import annotations

import math
from typing import Any, Literal, Self

import numpy as np

from addback.core.errors import BadValue
from addback.core.types import Array, DType, Shape
from addback.ops.composite import Composite
from addback.ops.definitions.numpy.promotion import BOOL, INT64
from addback.ops.definitions.shared.axes import normalize_axis
from addback.ops.definitions.shared.positions import positions
from addback.ops.gradient import Namespace
from addback.ops.operator import UNKNOWN, Op
from addback.ops.registry import register


class _GivesPositions(Op):
    is_literal = True
    differentiable = False

    def infer_dtype(self, data: DType) -> DType:
        return INT64


@register("_npi_positions")
class Positions(_GivesPositions):
    """Indices as positions in an axis of `size` elements. Negative ones count from its end."""

    size: int

    def reference(self, data: Array) -> Any:
        return positions(data, self.size, "signed")


@register("_npi_take")
class Take(Composite):
    """`np.take` along an axis. Unlike `take`, mode "raise" accepts negative indices."""

    inputs = ("a", "indices")
    own_dtype = ("indices",)

    axis: int = 0
    mode: Literal["clip", "raise", "wrap"] = "clip"

    def expand(self, F: Namespace[Any], a: Any, indices: Any) -> Any:
        if self.mode == "raise":
            indices = F._npi_positions(indices, size=a.shape[normalize_axis(self.axis, a.shape)])
        return F.take(a, indices, axis=self.axis, mode=self.mode)


@register("_npi_diag_indices_from")
class DiagonalIndices(_GivesPositions):
    """The coordinates of the main diagonal of x, with a row for each axis."""

    shape_only = ("data",)

    def infer_shape(self, data: Shape) -> Shape:
        if len(data) < 2 or len(set(data)) > 1:
            raise BadValue(f"arr has shape {data}, expected 2 or more axes of one size")
        return len(data), data[0]

    def reference(self, data: Array) -> Any:
        return np.stack(np.diag_indices_from(data))


class CountedByValues(Op):
    """`count` is the size that depends on the inputs' values, once `sized` has found it."""

    is_literal = True

    count: int | None = None

    @property
    def sized_by_values(self) -> bool:  # type: ignore[override]
        return self.count is None

    def counted(self, *args: Any, **kwargs: Any) -> int:
        raise NotImplementedError

    def sized(self, *inputs: Any) -> Self:
        return self.replace(count=self.counted(*(x._elements() for x in inputs)))

    def with_count(self, shape: Shape, axis: int) -> Shape:
        return (*shape[:axis], UNKNOWN if self.count is None else self.count, *shape[axis + 1 :])


@register("_npx_nonzero", "_npi_nonzero")
class Nonzero(CountedByValues, _GivesPositions):
    """A row with the coordinates of each element that is not zero."""

    inputs = ("x",)

    def counted(self, x: Array) -> int:
        return int(np.count_nonzero(x))

    def infer_shape(self, x: Shape) -> Shape:
        return self.with_count((0, max(len(x), 1)), 0)

    def reference(self, x: Array) -> Any:
        return np.argwhere(np.atleast_1d(x))


@register("_npi_unique")
class Unique(CountedByValues):
    """`np.unique`. The inverse has one axis."""

    differentiable = False

    return_index: bool = False
    return_inverse: bool = False
    return_counts: bool = False
    axis: int | None = None

    def _asked(self, *results: Any) -> list[Any]:
        flags = True, self.return_index, self.return_inverse, self.return_counts
        return [result for result, is_asked in zip(results, flags) if is_asked]

    def output_names(self) -> tuple[str, ...]:
        count = len(self._asked(*range(4)))
        return self.outputs if count == 1 else tuple(f"output{i}" for i in range(count))

    def counted(self, data: Array) -> int:
        return int(np.unique(data, axis=self.axis).shape[self.axis or 0])

    def infer_shape(self, data: Shape) -> list[Shape]:
        shape, axis = lined(data, self.axis)
        each = self.with_count((0,), 0)
        return self._asked(self.with_count(shape, axis), each, (shape[axis],), each)

    def infer_dtype(self, data: DType) -> list[DType]:
        return self._asked(data, INT64, INT64, INT64)

    def reference(self, data: Array) -> Any:
        flags = self.return_index, self.return_inverse, self.return_counts
        return np.unique(data, *flags, axis=self.axis)  # type: ignore[call-overload]


def lined(shape: Shape, axis: int | None) -> tuple[Shape, int]:
    """The shape and the axis to work on. Without an axis, the array is flattened."""
    return ((math.prod(shape),), 0) if axis is None else (shape, normalize_axis(axis, shape))


@register("_npx_constraint_check")
class ConstraintCheck(Op):
    """True, if every element of x is. Otherwise it raises a `ValueError` with `msg`."""

    inputs = ("input",)
    is_literal = True
    differentiable = False

    msg: str = "Constraint violated."

    def infer_shape(self, input: Shape) -> Shape:
        return ()

    def infer_dtype(self, input: DType) -> DType:
        return BOOL

    def reference(self, input: Array) -> Any:
        if not input.all():
            raise BadValue(self.msg)
        return np.array(True)
