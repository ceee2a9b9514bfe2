"""Reductions along axes."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from typing import Any, ClassVar

import numpy as np

from addback.core.entries import Entries
from addback.core.errors import MXNetError
from addback.core.spec import Spec
from addback.core.types import Array, Shape, as_writable
from addback.ops import formula as f
from addback.ops.definitions.elementwise.arithmetic import divide
from addback.ops.definitions.shared.axes import normalize_axes
from addback.ops.definitions.shared.broadcasting import reshaped
from addback.ops.definitions.shared.positions import as_indices
from addback.ops.definitions.shared.sparse import mapped, sparse_sum
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register


class _Reducing(Op):
    needs_elements: ClassVar[bool] = False  # there is no result for an empty axis

    def axes(self, data: Shape) -> tuple[int, ...]:
        """The axes that are reduced."""
        raise NotImplementedError

    def kept_shape(self, data: Shape) -> Shape:
        axes = self.axes(data)
        return tuple(1 if axis in axes else size for axis, size in enumerate(data))

    def count(self, data: Shape) -> int:
        return math.prod(data[axis] for axis in self.axes(data))

    def reduced_shape(self, data: Shape, keepdims: bool) -> Shape:
        if self.needs_elements and self.count(data) == 0:
            raise MXNetError(f"cannot reduce an empty axis of shape {data}")
        if keepdims:
            return self.kept_shape(data)
        return tuple(size for axis, size in enumerate(data) if axis not in self.axes(data))


class Reduction(_Reducing):
    """Its `formula`, if it has one, gives the values that `combines` then reduces."""

    combines: ClassVar[str]  # "sum", "mean", "max" or "min"

    axis: tuple[int, ...] | None = None
    keepdims: bool = False
    exclude: bool = False

    def axes(self, data: Shape) -> tuple[int, ...]:
        if not self.axis:
            return tuple(range(len(data)))
        named = normalize_axes(self.axis, data)
        return tuple(axis for axis in range(len(data)) if (axis in named) != self.exclude)

    def infer_shape(self, data: Shape) -> Shape:
        return self.reduced_shape(data, self.keepdims)


class _Summing(Reduction):
    combines = "sum"

    def formula(self, data: f.Term) -> f.Term:
        return data

    def total(self, data: Array) -> Any:
        # A float32 accumulator stops growing at 2**24 times the size of its terms.
        wide = np.float64 if data.dtype.kind == "f" else np.int64
        return data.sum(self.axes(data.shape), dtype=wide)

    def sparse_total(self, data: Entries) -> Entries | Array:
        wide = np.float64 if data.dtype.kind == "f" else np.int64
        return sparse_sum(data.with_values(data.values.astype(wide)), self.axes(data.shape))

    def spread(self, F: Namespace[Any], grad: Any, shape: Shape) -> Any:
        if 0 in shape:  # which broadcast_to would read as a code
            return None
        kept = reshaped(F, grad, self.kept_shape(shape))
        return kept if kept.shape == shape else F.broadcast_to(kept, shape=shape)


@register("sum", "sum_axis")
class Sum(_Summing):
    """The sum along `axis` (default: all axes), or with `exclude` along all other axes."""

    def reference(self, data: Array) -> Any:
        return self.total(data)

    def sparse_inputs(self, data: Spec) -> Collection[int]:
        return [0]

    def sparse_reference(self, data: Entries) -> Any:
        return self.sparse_total(data)

    def gradient(self, F: Namespace[Any], grad: Any, shapes: tuple[Shape, ...]) -> Any:
        return self.spread(F, grad, shapes[0])


@register("mean")
class Mean(_Summing):
    """The mean along `axis` (default: all axes), or with `exclude` along all other axes."""

    combines = "mean"

    def reference(self, data: Array) -> Any:
        return divide(self.total(data), np.int64(self.count(data.shape)))

    def sparse_inputs(self, data: Spec) -> Collection[int] | None:
        return [0] if data.size else None

    def sparse_reference(self, data: Entries) -> Any:
        count = np.int64(self.count(data.shape))
        return mapped(lambda sums: divide(sums, count), self.sparse_total(data))

    def gradient(self, F: Namespace[Any], grad: Any, shapes: tuple[Shape, ...]) -> Any:
        return self.spread(F, F._div_scalar(grad, scalar=self.count(shapes[0])), shapes[0])


@register("nansum")
class NanSum(_Summing):
    """`sum`, with NaN counted as 0."""

    def reference(self, data: Array) -> Any:
        return self.total(np.where(np.isnan(data), 0, data))

    def formula(self, data: f.Term) -> f.Term:
        return f.select(f.equal(data, data), data, 0)

    def backward(self, grad: Array, data: Array) -> Any:
        return np.where(np.isnan(data), 0, grad.reshape(self.kept_shape(data.shape)))


@register("prod")
class Prod(Reduction):
    """The product along `axis` (default: all axes), or with `exclude` along all other axes."""

    def reference(self, data: Array) -> Any:
        return data.prod(self.axes(data.shape), np.float64 if data.dtype.kind == "f" else np.int64)

    def backward(self, grad: Array, data: Array) -> Any:
        # The factors before each element times those after it, because y / x fails where x is 0.
        axes = self.axes(data.shape)
        moved = np.moveaxis(data, axes, range(len(axes)))
        factors = moved.reshape(self.count(data.shape), grad.size)
        others = np.ones(factors.shape)
        others[1:] = factors[:-1].cumprod(0, np.float64)
        others[:-1] *= factors[:0:-1].cumprod(0, np.float64)[::-1]
        return np.moveaxis((others * grad.ravel()).reshape(moved.shape), range(len(axes)), axes)


@register("nanprod")
class NanProd(Prod):
    """`prod`, with NaN counted as 1."""

    def reference(self, data: Array) -> Any:
        return super().reference(np.where(np.isnan(data), 1, data))

    def backward(self, grad: Array, data: Array) -> Any:
        missing = np.isnan(data)
        return np.where(missing, 0, super().backward(grad, np.where(missing, 1, data)))


class _Extreme(Reduction):
    needs_elements = True

    def formula(self, data: f.Term) -> f.Term:
        return data

    def backward(self, grad: Array, data: Array, output: Array) -> Any:
        kept = self.kept_shape(data.shape)
        return np.where(data == output.reshape(kept), grad.reshape(kept), 0)


@register("max", "max_axis")
class Max(_Extreme):
    """The largest element along `axis` (default: all axes), or with `exclude` along the others.

    NaN is passed on. Each of several equal maxima gets the whole gradient.
    """

    combines = "max"

    def reference(self, data: Array) -> Any:
        return data.max(self.axes(data.shape))


@register("min", "min_axis")
class Min(_Extreme):
    """The smallest element along `axis` (default: all axes), or with `exclude` along the others.

    NaN is passed on. Each of several equal minima gets the whole gradient.
    """

    combines = "min"

    def reference(self, data: Array) -> Any:
        return data.min(self.axes(data.shape))


class _Locating(_Reducing):
    needs_elements = True
    differentiable = False
    keeps_float16 = True

    axis: int | None = None
    keepdims: bool = False

    def axes(self, data: Shape) -> tuple[int, ...]:
        return tuple(range(len(data))) if self.axis is None else normalize_axes((self.axis,), data)

    def infer_shape(self, data: Shape) -> Shape:
        return self.reduced_shape(data, self.keepdims)

    def located(self, search: Callable[..., Any], data: Array) -> Array:
        # NumPy would copy a read-only array before searching it.
        return as_indices(search(as_writable(data), self.axis, keepdims=True), data.dtype)


@register("argmax")
class Argmax(_Locating):
    """The index of the first maximum along `axis` (default: of the flat array), in x's dtype."""

    def reference(self, data: Array) -> Any:
        return self.located(np.argmax, data)


@register("argmin")
class Argmin(_Locating):
    """The index of the first minimum along `axis` (default: of the flat array), in x's dtype."""

    def reference(self, data: Array) -> Any:
        return self.located(np.argmin, data)


@register("argmax_channel")
class ArgmaxChannel(Op):
    """The index of the first maximum along axis 1, in x's dtype."""

    differentiable = False
    keeps_float16 = True

    def infer_shape(self, data: Shape) -> Shape:
        return Argmax(axis=1).infer_shape(data)

    def reference(self, data: Array) -> Any:
        return Argmax(axis=1).reference(data)
