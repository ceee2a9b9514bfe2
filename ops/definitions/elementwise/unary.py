"""Functions of one element."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, DType
from addback.ops import formula as f
from addback.ops.definitions.shared.booleans import as_booleans, as_number
from addback.ops.definitions.shared.integers import KeepsIntegers
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register


def as_float(data: Array) -> Array:
    return data if data.dtype.kind == "f" else data.astype(np.float64)


class Unary(Op):
    same_shape = True


@register("abs")
class Abs(Unary):
    """y = |x|."""

    keeps_zero = True

    def reference(self, data: Array) -> Any:
        return np.abs(data)

    def formula(self, data: f.Term) -> f.Term:
        return abs(data)

    def backward(self, grad: Array, data: Array) -> Any:
        return grad * np.sign(as_number(data))

    def backward_formula(self, grad: f.Term, data: f.Term) -> f.Term:
        return grad * f.sign(data)


@register("exp")
class Exp(Unary):
    """y = e ** x."""

    def reference(self, data: Array) -> Any:
        return np.exp(as_float(data))

    def formula(self, data: f.Term) -> f.Term:
        return f.exp(data)

    def gradient(self, F: Namespace[Any], grad: Any, output: Any) -> Any:
        return F.elemwise_mul(grad, output)


@register("log")
class Log(Unary):
    """y = the natural logarithm of x."""

    def reference(self, data: Array) -> Any:
        return np.log(as_float(data))

    def formula(self, data: f.Term) -> f.Term:
        return f.log(data)

    def gradient(self, F: Namespace[Any], grad: Any, data: Any) -> Any:
        return F.elemwise_div(grad, data)


@register("negative")
class Negative(Unary):
    """y = -x."""

    keeps_zero = True

    def reference(self, data: Array) -> Any:
        return as_booleans(-as_number(data)) if data.dtype.kind == "b" else -data

    def formula(self, data: f.Term) -> f.Term:
        return -data

    def gradient(self, F: Namespace[Any], grad: Any) -> Any:
        return F.negative(grad)


@register("sqrt")
class Sqrt(Unary):
    """y = x ** 0.5."""

    keeps_zero = True

    def reference(self, data: Array) -> Any:
        return np.sqrt(as_float(data))

    def formula(self, data: f.Term) -> f.Term:
        return f.sqrt(data)

    def gradient(self, F: Namespace[Any], grad: Any, output: Any) -> Any:
        return F.elemwise_div(grad, F._mul_scalar(output, scalar=2))


@register("square")
class Square(Unary):
    """y = x * x."""

    keeps_zero = True

    def reference(self, data: Array) -> Any:
        return data * data

    def formula(self, data: f.Term) -> f.Term:
        return f.square(data)

    def gradient(self, F: Namespace[Any], grad: Any, data: Any) -> Any:
        return F._mul_scalar(F.elemwise_mul(grad, data), scalar=2)


@register("Cast", "cast")
class Cast(Unary):
    """y = x converted to `dtype`. Floats become integers by rounding towards zero."""

    dtype: DType

    def infer_dtype(self, data: DType) -> DType:
        return self.dtype

    def reference(self, data: Array) -> Any:
        return data.astype(self.dtype)

    def gradient(self, F: Namespace[Any], grad: Any, dtypes: tuple[DType, ...]) -> Any:
        return F.Cast(grad, dtype=dtypes[0])


@register("clip")
class Clip(Unary, KeepsIntegers):
    """y = min(max(x, a_min), a_max). NaN is passed on."""

    a_min: float
    a_max: float

    def validate(self) -> None:
        if not self.a_min <= self.a_max:
            raise MXNetError(f"expected a_min <= a_max, got {self.a_min} and {self.a_max}")

    @property
    def keeps_zero(self) -> bool:  # type: ignore[override]
        return self.a_min <= 0 <= self.a_max

    def reference(self, data: Array) -> Any:
        if data.dtype.kind == "f":
            return np.clip(data, data.dtype.type(self.a_min), data.dtype.type(self.a_max))
        data = as_number(data)
        limits, bounds = np.iinfo(data.dtype), map(self.exact, ("a_min", "a_max"))
        low, high = (int(min(max(x, limits.min), limits.max)) for x in bounds)
        return np.clip(data, low, high)

    def formula(self, data: f.Term) -> f.Term:
        return f.clamp(data, self.a_min, self.a_max)

    def backward(self, grad: Array, data: Array) -> Any:
        return np.where((data >= self.a_min) & (data <= self.a_max), grad, 0)

    def backward_formula(self, grad: f.Term, data: f.Term) -> f.Term:
        return f.select(f.equal(f.clamp(data, self.a_min, self.a_max), data), grad, 0)


@register("_contrib_quadratic")
class Quadratic(Unary):
    """y = a * x ** 2 + b * x + c."""

    floats_only = True

    a: float = 0.0
    b: float = 0.0
    c: float = 0.0

    @property
    def keeps_zero(self) -> bool:  # type: ignore[override]
        return self.c == 0 and math.isfinite(self.a + self.b)

    def reference(self, data: Array) -> Any:
        return (self.a * data + self.b) * data + self.c

    def formula(self, data: f.Term) -> f.Term:
        return (data * self.a + self.b) * data + self.c

    def gradient(self, F: Namespace[Any], grad: Any, data: Any) -> Any:
        slope = F._plus_scalar(F._mul_scalar(data, scalar=2 * self.a), scalar=self.b)
        return F.elemwise_mul(grad, slope)
