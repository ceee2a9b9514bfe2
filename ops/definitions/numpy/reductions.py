"""Reductions, in which `axis=None` means all axes and `axis=()` none."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from addback.core.errors import BadValue
from addback.core.types import FLOAT32, Array, DType, Shape, as_writable
from addback.ops.composite import Composite, cast
from addback.ops.definitions.numpy.promotion import BOOL, INT64, floating, promoted
from addback.ops.definitions.shared.axes import normalize_axes
from addback.ops.definitions.shared.templates import define
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register


def reduced_axes(axis: tuple[int, ...] | None, shape: Shape) -> tuple[int, ...]:
    if not shape and axis in ((0,), (-1,)):  # as NumPy allows
        return ()
    return tuple(range(len(shape))) if axis is None else normalize_axes(axis, shape)


def reduced_shape(axis: tuple[int, ...] | None, shape: Shape, keepdims: bool) -> Shape:
    axes = reduced_axes(axis, shape)
    return tuple(1 if i in axes else n for i, n in enumerate(shape) if keepdims or i not in axes)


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
        if self.dtype is not None:
            return self.dtype
        return INT64 if a.itemsize == 1 else a  # a byte would overflow at once

    def expand(self, F: Namespace[Any], a: Any) -> Any:
        dtype = self.infer_dtype(a.dtype)
        if dtype.kind == "f" and dtype != a.dtype:  # only the result is rounded to a narrower one
            dtype = promoted(a.dtype, dtype, FLOAT32)
        return self.reduced(F, cast(F, a, dtype))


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

    def expand(self, F: Namespace[Any], a: Any) -> Any:
        dtype = self.infer_dtype(a.dtype)
        if dtype.kind == "f":
            return super().expand(F, a)
        if a.dtype.kind == "f":
            return self.reduced(F, a)
        count = math.prod(a.shape[axis] for axis in reduced_axes(self.axis, a.shape))
        total = F._np_sum(a, axis=self.axis, dtype=dtype, keepdims=self.keepdims)
        return F._div_scalar(total, scalar=count)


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


class _Deciding(Op):
    is_literal = True
    differentiable = False
    function: ClassVar[Callable[..., Any]]

    axis: tuple[int, ...] | None = None
    keepdims: bool = False

    def infer_shape(self, data: Shape) -> Shape:
        return reduced_shape(self.axis, data, self.keepdims)

    def infer_dtype(self, data: DType) -> DType:
        return BOOL

    def reference(self, data: Array) -> Any:
        return type(self).function(data, self.axis if data.ndim else None)


@register("_npi_locate")
class Locate(Op):
    """The index of the first maximum or minimum along `axis`, as int64."""

    is_literal = keeps_float16 = True
    differentiable = False

    axis: int | None = None
    keepdims: bool = False
    finds_largest: bool = True

    def infer_shape(self, data: Shape) -> Shape:
        axis = None if self.axis is None else (self.axis,)
        if any(data[i] == 0 for i in reduced_axes(axis, data)):
            raise BadValue(f"cannot reduce an empty axis of shape {data}")
        return reduced_shape(axis, data, self.keepdims)

    def infer_dtype(self, data: DType) -> DType:
        return INT64

    def reference(self, data: Array) -> Any:
        data = as_writable(data)  # NumPy would copy a read-only array before searching it
        return data.argmax(self.axis) if self.finds_largest else data.argmin(self.axis)


class _Locating(Composite):
    differentiable = False
    operator: ClassVar[str]

    axis: int | None = None
    keepdims: bool = False

    def infer_dtype(self, data: DType) -> DType:
        return INT64

    def expand(self, F: Namespace[Any], data: Any) -> Any:
        options = {"axis": self.axis, "keepdims": self.keepdims}
        axes = reduced_axes(None if self.axis is None else (self.axis,), data.shape)
        # The native kernel counts in float32.
        if data.dtype == FLOAT32 and axes and 0 < math.prod(data.shape[i] for i in axes) <= 2**24:
            return getattr(F, self.operator)(data, **options)
        return F._npi_locate(data, finds_largest=self.operator == "argmax", **options)


define(["_np_all"], "`np.all`.", _Deciding, function=np.ndarray.all)
define(["_np_any", "_np_sometrue"], "`np.any`.", _Deciding, function=np.ndarray.any)
define(["_npi_argmax"], "`np.argmax`.", _Locating, operator="argmax")
define(["_npi_argmin"], "`np.argmin`.", _Locating, operator="argmin")
