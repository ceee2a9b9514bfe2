"""Norms, moments and running sums."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from addback.core.entries import Entries
from addback.core.errors import MXNetError
from addback.core.spec import Spec
from addback.core.types import Array, DType, Shape
from addback.ops.definitions.reduce.reduction import Sum
from addback.ops.definitions.shared.axes import normalize_axis
from addback.ops.definitions.shared.booleans import as_number
from addback.ops.definitions.shared.sparse import mapped, sparse_sum
from addback.ops.operator import Op
from addback.ops.registry import register


@register("norm")
class Norm(Op):
    """y = (sum of |x| ** ord) ** (1 / ord) along `axis` (default: all axes). `ord` is 1 or 2.

    The gradient is 0 where y is.
    """

    ord: int = 2
    axis: tuple[int, ...] | None = None
    out_dtype: DType | None = None
    keepdims: bool = False

    def validate(self) -> None:
        if self.ord not in (1, 2):
            raise MXNetError(f"ord is {self.ord}, expected 1 or 2")

    def infer_shape(self, data: Shape) -> Shape:
        return Sum(axis=self.axis, keepdims=self.keepdims).infer_shape(data)

    def infer_dtype(self, data: DType) -> DType:
        return data if self.out_dtype is None else self.out_dtype

    def reference(self, data: Array) -> Any:
        axes = Sum(axis=self.axis).axes(data.shape)
        if self.ord == 1:
            return np.abs(data, dtype=np.float64).sum(axes, keepdims=True)
        return np.sqrt(np.square(data, dtype=np.float64).sum(axes, keepdims=True))

    def sparse_inputs(self, data: Spec) -> Collection[int]:
        return [0]

    def sparse_reference(self, data: Entries) -> Any:
        terms = (np.abs if self.ord == 1 else np.square)(data.values, dtype=np.float64)
        sums = sparse_sum(data.with_values(terms), Sum(axis=self.axis).axes(data.shape))
        return sums if self.ord == 1 else mapped(np.sqrt, sums)

    def backward(self, grad: Array, data: Array) -> Any:
        grad = grad.reshape(Sum(axis=self.axis).kept_shape(data.shape))
        if self.ord == 1:
            return grad * np.sign(as_number(data))
        norm = self.reference(data)  # the output may have been rounded to `out_dtype`
        return data * np.where(norm == 0, 0, grad / norm)


@register("moments")
class Moments(Op):
    """The mean, and the mean of (x - mean) ** 2, along `axes` (default: all axes)."""

    outputs = ("output0", "output1")
    floats_only = True

    axes: tuple[int, ...] | None = None
    keepdims: bool = False

    def infer_shape(self, data: Shape) -> Shape:
        return Sum(axis=self.axes, keepdims=self.keepdims).infer_shape(data)

    def mean(self, data: Array) -> Any:
        summing = Sum(axis=self.axes)
        mean = summing.total(data) / summing.count(data.shape)
        return np.reshape(mean, summing.kept_shape(data.shape))

    def reference(self, data: Array) -> Any:
        mean = self.mean(data)
        return mean, self.mean(np.square(data - mean))

    def backward(self, grads: list[Array], data: Array) -> Any:
        mean = self.mean(data)
        of_mean, of_variance = (grad.reshape(mean.shape) for grad in grads)
        return (of_mean + 2 * of_variance * (data - mean)) / Sum(axis=self.axes).count(data.shape)


@register("_np_cumsum", "cumsum")
class Cumsum(Op):
    """y[i] = a[0] + ... + a[i] along `axis` (default: of the flat array), as `dtype`."""

    inputs = ("a",)

    axis: int | None = None
    dtype: DType | None = None

    def infer_shape(self, a: Shape) -> Shape:
        if self.axis is None:
            return (math.prod(a),)
        normalize_axis(self.axis, a)
        return a

    def infer_dtype(self, a: DType) -> DType:
        if self.dtype is not None:
            return self.dtype
        return np.dtype("int64") if a.kind == "b" else a

    def reference(self, a: Array) -> Any:
        return a.cumsum(
            self.axis, np.float64 if self.infer_dtype(a.dtype).kind == "f" else np.int64
        )

    def backward(self, grad: Array) -> Any:
        return np.flip(np.flip(grad, self.axis).cumsum(self.axis, np.float64), self.axis)
