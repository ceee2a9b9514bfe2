"""Differences of neighbours, and polynomials."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from addback.core.errors import BadValue
from addback.core.types import FLOAT16, FLOAT32, DType
from addback.ops.composite import Composite, cast
from addback.ops.definitions.numpy.promotion import (
    BOOL,
    Promoting,
    beside_number,
    is_whole,
    promoted,
)
from addback.ops.definitions.shared.axes import normalize_axis
from addback.ops.definitions.shared.broadcasting import reshaped
from addback.ops.gradient import Namespace
from addback.ops.registry import register


@register("_npi_diff")
class Diff(Composite):
    """`np.diff`."""

    inputs = ("a",)

    n: int = 1
    axis: int = -1

    def validate(self) -> None:
        if self.n < 0:
            raise BadValue(f"n is {self.n}, expected 0 or more")

    def expand(self, F: Namespace[Any], a: Any) -> Any:
        axis = normalize_axis(self.axis, a.shape)
        differ = F._npi_not_equal if a.dtype == BOOL else F.elemwise_sub
        for _ in range(min(self.n, a.shape[axis])):
            later = F.slice_axis(a, axis=axis, begin=1)
            a = differ(later, F.slice_axis(a, axis=axis, begin=0, end=-1))
        return a


class _Bordering(Promoting):
    """Puts an array, a number or nothing at each end of an axis."""

    inputs = ("input1", "input2", "input3")

    to_begin_arr_given: bool = False
    to_end_arr_given: bool = False
    to_begin_scalar: float | None = None
    to_end_scalar: float | None = None

    def input_names(self) -> tuple[str, ...]:
        return self.inputs[: 1 + self.to_begin_arr_given + self.to_end_arr_given]

    def infer_dtype(self, *dtypes: DType) -> DType:
        common = promoted(*dtypes)
        numbers = [x for x in (self.to_begin_scalar, self.to_end_scalar) if x is not None]
        return beside_number(common, all(map(is_whole, numbers))) if numbers else common

    def bordered(self, F: Namespace[Any], middle: Any, ends: Sequence[Any], axis: int) -> Any:
        dtype, arrays = self.infer_dtype(*[x.dtype for x in (middle, *ends)]), iter(ends)
        shape = (*middle.shape[:axis], 1, *middle.shape[axis + 1 :])

        def border(is_array: bool, number: float | None) -> list[Any]:
            if not is_array:
                return [] if number is None else [F._full(shape=shape, value=number, dtype=dtype)]
            x = cast(F, next(arrays), dtype)
            return [
                x if x.shape else F.broadcast_to(reshaped(F, x, (1,) * len(shape)), shape=shape)
            ]

        parts = [*border(self.to_begin_arr_given, self.to_begin_scalar), cast(F, middle, dtype)]
        parts += border(self.to_end_arr_given, self.to_end_scalar)
        return F.Concat(*parts, dim=axis) if len(parts) > 1 else parts[0]


@register("_npi_bordered")
class Bordered(_Bordering):
    """The array with what `np.diff` prepends and appends along `axis`."""

    axis: int = -1

    def expand(self, F: Namespace[Any], a: Any, *ends: Any) -> Any:
        return self.bordered(F, a, ends, normalize_axis(self.axis, a.shape))


@register("_npi_ediff1d")
class FlatDiff(_Bordering):
    """`np.ediff1d`."""

    def expand(self, F: Namespace[Any], *inputs: Any) -> Any:
        # One cast for each input, where every step on float16 would have its own.
        widened = [cast(F, x, FLOAT32) if x.dtype == FLOAT16 else x for x in inputs]
        flat, *ends = [reshaped(F, x, (math.prod(x.shape),)) for x in widened]
        return self.bordered(F, F._npi_diff(flat), ends, 0)


@register("_npi_polyval")
class Polyval(Promoting):
    """`np.polyval`."""

    inputs = ("p", "x")

    def expand(self, F: Namespace[Any], p: Any, x: Any) -> Any:
        if not p.shape:
            raise BadValue("p has shape (), expected an axis of coefficients")
        dtype = promoted(p.dtype, x.dtype)
        p, x = cast(F, p, dtype), cast(F, x, dtype)
        y = F.zeros(x)
        for i in range(p.shape[0]):
            coefficient = reshaped(F, F.slice_axis(p, axis=0, begin=i, end=i + 1), p.shape[1:])
            y = F._npi_add(F._npi_multiply(y, x), coefficient)
        return y
