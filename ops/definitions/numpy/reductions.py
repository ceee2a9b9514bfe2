"""Reductions, in which `axis=None` means all axes and `axis=()` none."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from addback.core.types import DType, Shape
from addback.ops.composite import Composite, cast
from addback.ops.definitions.numpy.promotion import counting, floating
from addback.ops.definitions.shared.axes import normalize_axes
from addback.ops.gradient import Namespace
from addback.ops.registry import register


def reduced_axes(axis: tuple[int, ...] | None, shape: Shape) -> tuple[int, ...]:
    if not shape and axis in ((0,), (-1,)):  # as NumPy allows
        return ()
    return tuple(range(len(shape))) if axis is None else normalize_axes(axis, shape)


class Reducing(Composite):
    inputs = ("a",)
    operator: ClassVar[str]

    axis: tuple[int, ...] | None = None
    keepdims: bool = False

    def reduced(self, F: Namespace[Any], a: Any) -> Any:
        axes = reduced_axes(self.axis, a.shape)
        return getattr(F, self.operator)(a, axis=axes, keepdims=self.keepdims) if axes else a


class _Accumulating(Reducing):
    dtype: np.dtype[Any] | None = None

    def infer_dtype(self, a: DType) -> DType:
        return counting(a) if self.dtype is None else self.dtype

    def expand(self, F: Namespace[Any], a: Any) -> Any:
        return self.reduced(F, cast(F, a, self.infer_dtype(a.dtype)))


@register("_np_sum")
class Sum(_Accumulating):
    """`np.sum`."""

    operator = "sum"

    initial: float | None = None

    def expand(self, F: Namespace[Any], a: Any) -> Any:
        total = super().expand(F, a)
        return total if self.initial is None else F._plus_scalar(total, scalar=self.initial)


@register("_np_prod", "_np_product")
class Prod(_Accumulating):
    """`np.prod`."""

    operator = "prod"

    initial: float | None = None

    def expand(self, F: Namespace[Any], a: Any) -> Any:
        product = super().expand(F, a)
        return product if self.initial is None else F._mul_scalar(product, scalar=self.initial)


@register("_npi_mean")
class Mean(_Accumulating):
    """`np.mean`."""

    operator = "mean"

    def infer_dtype(self, a: DType) -> DType:
        return floating(a) if self.dtype is None else self.dtype


class _Extreme(Reducing):
    with_initial: ClassVar[str]

    initial: float | None = None

    def expand(self, F: Namespace[Any], a: Any) -> Any:
        found = self.reduced(F, a)
        if self.initial is None:
            return found
        return getattr(F, self.with_initial)(found, scalar=self.initial)


@register("_np_max", "_np_amax")
class Max(_Extreme):
    """`np.max`."""

    operator, with_initial = "max", "_maximum_scalar"


@register("_np_min", "_np_amin")
class Min(_Extreme):
    """`np.min`."""

    operator, with_initial = "min", "_minimum_scalar"
