"""Spreads, weighted means, percentiles and counts."""

from __future__ import annotations

import math
from typing import Any, Literal, Self

import numpy as np

from addback.core.errors import BadValue
from addback.core.types import FLOAT32, Array, DType, Shape
from addback.ops.composite import cast
from addback.ops.definitions.elementwise.unary import as_float
from addback.ops.definitions.numpy.pairwise import whole
from addback.ops.definitions.numpy.promotion import INT64, Promoting, floating, promoted
from addback.ops.definitions.numpy.reductions import Reducing, reduced_axes, reduced_shape
from addback.ops.definitions.reduce import summaries
from addback.ops.definitions.shared.broadcasting import reshaped
from addback.ops.gradient import Namespace
from addback.ops.operator import UNKNOWN, Op
from addback.ops.registry import register


@register("_npi_var")
class Variance(Reducing):
    """`np.var`."""

    operator = "sum"

    dtype: np.dtype[Any] | None = None
    ddof: int = 0

    def infer_dtype(self, a: DType) -> DType:
        return floating(a) if self.dtype is None else self.dtype

    def expand(self, F: Namespace[Any], a: Any) -> Any:
        a = cast(F, a, promoted(a.dtype, self.infer_dtype(a.dtype), FLOAT32))
        count = math.prod(a.shape[axis] for axis in reduced_axes(self.axis, a.shape))
        squares = F.square(F._npi_subtract(a, F._npi_mean(a, axis=self.axis, keepdims=True)))
        if not self.ddof:
            return F._npi_mean(squares, axis=self.axis, keepdims=self.keepdims)
        return F._div_scalar(self.reduced(F, squares), scalar=max(count - self.ddof, 0))


@register("_npi_std")
class Deviation(Variance):
    """`np.std`."""

    def expand(self, F: Namespace[Any], a: Any) -> Any:
        return F.sqrt(super().expand(F, a))


@register("_npi_average")
class Average(Promoting):
    """`np.average`. With `returned`, the sum of the weights is a second output."""

    inputs = ("a", "weights")

    axis: tuple[int, ...] | None = None
    returned: bool = False
    weighted: bool = True

    def input_names(self) -> tuple[str, ...]:
        return self.inputs[: 1 + self.weighted]

    def output_names(self) -> tuple[str, ...]:
        return ("output0", "output1") if self.returned else self.outputs

    def infer_dtype(self, *dtypes: DType) -> DType:
        return floating(promoted(*dtypes))

    def expand(self, F: Namespace[Any], a: Any, weights: Any = None) -> Any:
        axes = reduced_axes(self.axis, a.shape)
        if weights is None:
            mean, count = F._npi_mean(a, axis=axes), math.prod(a.shape[axis] for axis in axes)
            if not self.returned:
                return mean
            return [mean, F._full(shape=mean.shape, value=count, dtype=mean.dtype)]
        dtype = promoted(a.dtype, weights.dtype, FLOAT32)
        weights = reshaped(F, cast(F, weights, dtype), self._lined_up(a.shape, weights.shape))
        total = F._np_sum(weights, axis=axes)
        products = F._npi_multiply(cast(F, a, dtype), weights)
        mean = F._npi_true_divide(F._np_sum(products, axis=axes), total)
        if not self.returned:
            return mean
        return [mean, total if total.shape == mean.shape else F.broadcast_like(total, mean)]

    def _lined_up(self, a: Shape, weights: Shape) -> Shape:
        """The shape in which the weights meet the array."""
        axes = reduced_axes(self.axis, a)
        if weights == a:
            return a
        if self.axis is None or len(axes) != 1 or weights != (a[axes[0]],):
            raise BadValue(
                f"weights has shape {weights}, expected {a}, or a vector along the one given axis"
            )
        return tuple(size if axis in axes else 1 for axis, size in enumerate(a))


@register("_npi_percentile")
class Percentile(Op):
    """`np.percentile`, at `q_scalar` or else at the input q."""

    is_literal = keeps_float16 = True
    inputs = own_dtype = ("a", "q")

    axis: tuple[int, ...] | None = None
    interpolation: Literal["linear", "lower", "higher", "midpoint", "nearest"] = "linear"
    keepdims: bool = False
    q_scalar: float | None = None

    def input_names(self) -> tuple[str, ...]:
        return self.inputs if self.q_scalar is None else self.inputs[:1]

    def infer_shape(self, a: Shape, q: Shape = ()) -> Shape:
        if any(a[axis] == 0 for axis in reduced_axes(self.axis, a)):
            raise BadValue(f"cannot reduce an empty axis of shape {a}")
        return q + reduced_shape(self.axis, a, self.keepdims)

    def infer_dtype(self, a: DType, *q: DType) -> DType:
        return floating(a)

    def _percents(self, q: Array | None) -> Array:
        percents = np.array(self.q_scalar if q is None else q, np.float64).ravel()
        if not ((percents >= 0) & (percents <= 100)).all():
            raise BadValue("a percentile is outside [0, 100], or a quantile outside [0, 1]")
        return percents

    def _columns(self, a: Array) -> Array:
        """`a` as a matrix with a column for each result."""
        axes = reduced_axes(self.axis, a.shape)
        count = math.prod(a.shape[axis] for axis in axes)
        return np.moveaxis(a, axes, range(len(axes))).reshape(count, a.size // count)

    def reference(self, a: Array, q: Array | None = None) -> Any:
        columns = self._columns(as_float(a))
        return np.percentile(columns, self._percents(q), 0, method=self.interpolation)

    def backward(self, grad: Array, inputs: list[Array]) -> Any:
        a, q = inputs[0], inputs[1] if inputs[1:] else None
        columns, percents = self._columns(a).astype(np.float64), self._percents(q)
        count, width = columns.shape
        # Each result lies between the elements of two neighbouring ranks.
        ranks = np.percentile(np.arange(count), percents, method=self.interpolation)[:, None]
        order, each = columns.argsort(0, kind="stable"), np.arange(width)
        below = ranks[:, 0].astype(np.int64)
        low, high = (order[below], each), (order[np.minimum(below + 1, count - 1)], each)
        grad, sums = grad.reshape(len(percents), width), np.zeros(columns.shape)
        np.add.at(sums, low, grad * (1 - ranks % 1))
        np.add.at(sums, high, grad * (ranks % 1))
        places = self._columns(np.arange(a.size).reshape(a.shape))
        for_a = np.zeros(a.size)
        for_a[places] = sums
        if q is None:
            return for_a
        if self.interpolation != "linear":
            return for_a, None
        return for_a, (grad * (columns[high] - columns[low])).sum(1) * (count - 1) / 100


@register("_npi_histogram")
class Histogram(Promoting):
    """`np.histogram`, between the edges in `bins`, or in `bin_cnt` equal parts of `range`."""

    inputs, outputs = summaries.Histogram.inputs, summaries.Histogram.outputs

    bin_cnt: int | None = None
    range: tuple[float, ...] | None = None

    def input_names(self) -> tuple[str, ...]:
        return self.inputs if self.bin_cnt is None else self.inputs[:1]

    def infer_dtype(self, *dtypes: DType) -> list[DType]:
        return [INT64, dtypes[1] if dtypes[1:] else floating(dtypes[0])]

    def expand(self, F: Namespace[Any], *inputs: Any) -> Any:
        dtype = np.result_type(*[x.dtype for x in inputs], np.uint8)
        dtype = INT64 if dtype == np.int16 else dtype
        operands = [cast(F, x, dtype) for x in inputs]
        return F._histogram(*operands, bin_cnt=self.bin_cnt, range=self.range)


@register("_npi_bincount")
class Bincount(Op):
    """`np.bincount`. Without `size`, a graph is cut here, and compiled for each length."""

    is_literal = True
    inputs = own_dtype = ("data", "weights")
    no_gradient = ("data",)

    minlength: int = 0
    has_weights: bool = False
    size: int | None = None

    @property
    def sized_by_values(self) -> bool:  # type: ignore[override]
        return self.size is None

    @property
    def differentiable(self) -> bool:  # type: ignore[override]
        return self.has_weights

    def validate(self) -> None:
        if self.minlength < 0:
            raise BadValue(f"minlength is {self.minlength}, expected 0 or more")

    def input_names(self) -> tuple[str, ...]:
        return self.inputs[: 1 + self.has_weights]

    def sized(self, data: Any, *weights: Any) -> Self:
        values = data._elements()
        largest = int(values.max()) if values.size and values.dtype.kind != "f" else -1
        return self.replace(size=max(largest + 1, self.minlength))

    def infer_shape(self, data: Shape, *weights: Shape) -> Shape:
        if len(data) != 1 or weights not in ((), (data,)):
            raise BadValue(f"takes vectors of one length, got shapes {[data, *weights]}")
        return (UNKNOWN if self.size is None else self.size,)

    def infer_dtype(self, data: DType, weights: DType = INT64) -> DType:
        whole(data)
        return weights if weights.kind == "f" else INT64

    def reference(self, data: Array, weights: Array | None = None) -> Any:
        size = self.size or 0
        if data.size and not 0 <= int(data.min()) <= int(data.max()) < size:
            raise BadValue(f"cannot count values from {data.min()} to {data.max()} in {size} bins")
        return np.bincount(data, weights, size)

    def backward(self, grad: Array, data: Array) -> Any:
        return grad[data.astype(np.int64)]
