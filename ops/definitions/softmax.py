"""Softmax and its logarithm."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import FLOAT64, Array, DType, Shape
from addback.ops.definitions.axes import normalize_axis
from addback.ops.operator import Op
from addback.ops.registry import register


class _Softmax(Op):
    floats_only = True

    axis: int = -1
    temperature: float | None = None
    dtype: DType | None = None
    use_length: bool | None = False

    def validate(self) -> None:
        if self.use_length:
            raise MXNetError("use_length=True is not supported")
        if not abs(self.divisor) > 0:
            raise MXNetError(f"temperature is {self.temperature}, expected a number other than 0")
        if self.dtype is not None and self.dtype.kind != "f":
            raise MXNetError(f"dtype is {self.dtype}, expected float16, float32 or float64")

    def input_names(self) -> tuple[str, ...]:
        return ("data",)

    def infer_shape(self, data: Shape) -> Shape:
        normalize_axis(self.axis, data)
        return data

    def infer_dtype(self, data: DType) -> DType:
        return data if self.dtype is None else self.dtype

    @property
    def divisor(self) -> float:
        return 1.0 if self.temperature is None else self.temperature

    def shifted(self, data: Array) -> Any:
        """x / temperature, less its maximum so that exp cannot overflow."""
        if self.dtype is not None and self.dtype == FLOAT64:
            data = data.astype(FLOAT64)
        if self.divisor < 0:
            data = -data
        return (data - data.max(self.axis, keepdims=True, initial=-np.inf)) / abs(self.divisor)


@register("softmax")
class Softmax(_Softmax):
    """y = exp(x / temperature) / sum(exp(x / temperature)) along `axis`."""

    inputs = ("data", "length")  # `length` only holds its place among the positional arguments

    def reference(self, data: Array) -> Any:
        e = np.exp(self.shifted(data))
        return e / e.sum(self.axis, keepdims=True)

    def backward(self, grad: Array, output: Array) -> Any:
        return (output * (grad - (grad * output).sum(self.axis, keepdims=True))) / self.divisor


@register("log_softmax")
class LogSoftmax(_Softmax):
    """y = log(softmax(x)), without overflow."""

    def reference(self, data: Array) -> Any:
        shifted = self.shifted(data)
        return shifted - np.log(np.exp(shifted).sum(self.axis, keepdims=True))

    def backward(self, grad: Array, output: Array) -> Any:
        return (grad - np.exp(output) * grad.sum(self.axis, keepdims=True)) / self.divisor
