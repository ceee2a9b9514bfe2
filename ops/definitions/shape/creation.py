"""Operators that make an array from attributes alone."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.spec import Spec
from addback.core.types import FLOAT32, Array, DType, Shape
from addback.ops import formula as f
from addback.ops.definitions.shared.integers import KeepsIntegers, check_range, progression
from addback.ops.operator import Op
from addback.ops.registry import register


def check_device_name(ctx: str) -> None:
    if ctx.partition("(")[0] not in ("", "cpu", "cpu_pinned", "cpu_shared"):
        raise MXNetError(f"ctx is {ctx!r}, but addback runs on the CPU only")


class Source(KeepsIntegers):
    """No inputs. Subclasses declare `ctx` and `dtype` where MXNet's positional order has them."""

    inputs = ()
    differentiable = False

    def validate(self) -> None:
        check_device_name(vars(self).get("ctx", ""))

    def infer_dtype(self) -> DType:
        dtype: DType | None = vars(self).get("dtype")
        return FLOAT32 if dtype is None else dtype


class Filled(Source):
    """An array with `fill_value` everywhere."""

    shape: tuple[int, ...] = ()
    ctx: str = ""
    dtype: DType = FLOAT32

    @property
    def fill_value(self) -> float:
        raise NotImplementedError

    def infer_shape(self) -> Shape:
        return self.shape

    def reference(self) -> Any:
        return np.full(self.shape, np.array(self.fill_value).astype(self.dtype))

    def formula(self) -> f.Term:
        return f.as_term(self.fill_value)


@register("_full")
class Full(Filled):
    """An array filled with `value`. `shape` is literal: it may have rank 0 or sizes of 0."""

    scalars = ("value",)

    value: float

    @property
    def fill_value(self) -> float:
        return self.value

    def reference(self) -> Any:
        return np.full(self.shape, self.element("value", self.dtype))

    def result_shapes(self, shapes: Sequence[Shape]) -> list[Shape]:
        super().result_shapes(shapes)
        return [self.shape]


@register("_zeros")
class Zeros(Filled):
    """An array of zeros."""

    @property
    def fill_value(self) -> float:
        return 0.0


@register("_ones")
class Ones(Filled):
    """An array of ones."""

    @property
    def fill_value(self) -> float:
        return 1.0


@register("_arange")
class Arange(Source):
    """start, start + step, ... short of `stop`, each `repeat` times. Without `stop`: 0 to start.

    An integer `dtype` must hold every value, and truncates start and step once the length is known.
    """

    start: float
    stop: float | None = None
    step: float = 1.0
    repeat: int = 1
    infer_range: bool = False
    ctx: str = ""
    dtype: DType = FLOAT32

    def validate(self) -> None:
        super().validate()
        if self.infer_range and self.stop is None:
            raise MXNetError("infer_range is not supported; give stop")
        if self.repeat < 1:
            raise MXNetError(f"repeat is {self.repeat}, expected at least 1")
        first, stop = self.limits()
        if self.step == 0 or not math.isfinite((stop - first) / self.step + self.step):
            raise MXNetError(f"no finite range runs from {first} to {stop} with step {self.step}")

    def limits(self) -> tuple[float, float]:
        start = self.exact("start")
        return (0.0, start) if self.stop is None else (start, self.exact("stop"))

    def count(self) -> int:
        first, stop = self.limits()
        step = self.exact("step")
        if self.wide or (self.dtype == np.int64 and max(abs(first), abs(stop)) > 2**53):
            from fractions import Fraction  # rarely needed, and slow to import

            return max(math.ceil((Fraction(stop) - Fraction(first)) / Fraction(step)), 0)
        return max(math.ceil((stop - first) / step), 0)

    def infer_shape(self) -> Shape:
        return (self.count() * self.repeat,)

    def reference(self) -> Any:
        values = progression(self.limits()[0], self.exact("step"), self.count(), self.dtype)
        return np.repeat(values, self.repeat)


@register("_linspace")
class Linspace(Source):
    """`num` evenly spaced values from `start` to `stop`, which `endpoint` includes."""

    start: float
    stop: float
    num: int
    endpoint: bool = True
    ctx: str = ""
    dtype: DType = FLOAT32

    def infer_shape(self) -> Shape:
        return (self.num,)

    def reference(self) -> Any:
        values = np.linspace(self.start, self.stop, self.num, self.endpoint)
        if self.dtype.kind in "iu" and self.num:
            if max(abs(self.exact("start")), abs(self.exact("stop"))) > 2**53:
                raise MXNetError("integers beyond 2**53 would be rounded; use arange")
            check_range("start", self.start, self.dtype)
            check_range("the last value", values[-1].item(), self.dtype)
        return values


@register("_eye")
class Eye(Source):
    """An N by M matrix (M = 0: N by N) with ones on diagonal `k`, counted upwards from the main."""

    N: int
    M: int = 0
    k: int = 0
    ctx: str = ""
    dtype: DType = FLOAT32

    def infer_shape(self) -> Shape:
        return (self.N, self.M or self.N)

    def reference(self) -> Any:
        return np.eye(self.N, self.M or self.N, self.k, self.dtype)


class _Like(Op):
    same_shape = True
    shape_only = ("data",)
    differentiable = False


@register("zeros_like")
class ZerosLike(_Like):
    """Zeros in the shape and dtype of x."""

    def infer_storage(self, data: Spec) -> str:
        return data.stype

    def sparse_inputs(self, data: Spec) -> None:
        return None

    def reference(self, data: Array) -> Any:
        return np.zeros(data.shape, data.dtype)

    def formula(self) -> f.Term:
        return f.as_term(0)


@register("ones_like")
class OnesLike(_Like):
    """Ones in the shape and dtype of x."""

    def reference(self, data: Array) -> Any:
        return np.ones(data.shape, data.dtype)

    def formula(self) -> f.Term:
        return f.as_term(1)
