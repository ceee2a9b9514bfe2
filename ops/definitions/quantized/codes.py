"""Whole numbers that stand for real ones, and the operators that convert between the two.

A quantized tensor is its codes and a range. A code stands for itself times the step, which is the
larger magnitude of the range's ends over the dtype's largest number. So 0 always stands for 0.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.forking import cached_property
from addback.core.types import FLOAT32, Array, DType, Shape
from addback.ops.definitions.nn.pooling import Pooling
from addback.ops.definitions.shape.rearrange import Concat
from addback.ops.formula import Term, clamp, maximum, select
from addback.ops.operator import Op

INT8, UINT8, INT32 = np.dtype("int8"), np.dtype("uint8"), np.dtype("int32")
BYTES = INT8, UINT8
LEVELS = {INT8: 127, UINT8: 255, INT32: 2**31 - 1}
NO_CODE = "NaN has no int8 code; a quantized graph takes numbers only"
_LARGEST = float(np.finfo(FLOAT32).max)


def as_codes(values: Array, dtype: DType) -> Array:
    """The nearest codes, with ties to the even one. A float32 stays as it is."""
    if dtype == FLOAT32:
        return values
    if np.isnan(values).any():
        raise MXNetError(NO_CODE)
    limits = np.iinfo(dtype)
    codes: Array = np.rint(values.astype(np.float64)).clip(limits.min, limits.max).astype(dtype)
    return codes


class OnCodes(Op):
    """An operator that only the expansions of quantized operators make."""

    differentiable = False

    @property
    def name(self) -> str:  # type: ignore[override]
        return type(self).__name__

    @property
    def own_dtype(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.input_names()

    @cached_property
    def key(self) -> str:
        return repr(self)

    def __repr__(self) -> str:
        values = sorted((k, v) for k, v in vars(self).items() if k in type(self).__annotations__)
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in values)})"


class Step(OnCodes):
    """What one code of `dtype` stands for, given the ends of the range."""

    inputs = ("low", "high")

    dtype: DType

    def reference(self, low: Array, high: Array) -> Any:
        return np.maximum(abs(low), abs(high)).astype(np.float64) / LEVELS[self.dtype]

    def formula(self, low: Term, high: Term) -> Term:
        return maximum(abs(low), abs(high)) / LEVELS[self.dtype]


class Ratio(OnCodes):
    """A finite quotient of steps. In an empty range, whose step is 0, every code is 0."""

    inputs = ("lhs", "rhs")

    def reference(self, lhs: Array, rhs: Array) -> Any:
        return np.where(rhs == 0, 0, lhs / rhs).clip(-_LARGEST, _LARGEST)

    def formula(self, lhs: Term, rhs: Term) -> Term:
        return clamp(select(rhs, lhs / rhs, 0), -_LARGEST, _LARGEST)


class Rescale(OnCodes):
    """data * factor as `dtype`: quantizing, dequantizing or both. `rectifies` adds a ReLU."""

    inputs = ("data", "factor")

    dtype: DType
    rectifies: bool = False

    def infer_dtype(self, *dtypes: DType) -> DType:
        return self.dtype

    def reference(self, data: Array, factor: Array) -> Any:
        values = data.astype(FLOAT32) * factor.reshape(())
        return as_codes(np.maximum(values, 0) if self.rectifies else values, self.dtype)


class JoinCodes(OnCodes):
    """`concat` of the first half of the inputs, each rescaled by its factor in the second half."""

    concat: Concat
    dtype: DType

    def input_names(self) -> tuple[str, ...]:
        return self.concat.input_names() + ("factor",) * self.concat.num_args

    def infer_shape(self, *shapes: Shape) -> Shape:
        return self.concat.infer_shape(*shapes[: self.concat.num_args])

    def infer_dtype(self, *dtypes: DType) -> DType:
        return self.dtype

    def reference(self, *arrays: Array) -> Any:
        parts = map(Rescale(dtype=self.dtype).reference, arrays, arrays[self.concat.num_args :])
        return self.concat.reference(*parts)


class LargestCodes(OnCodes):
    """Max pooling, which needs no step."""

    pooling: Pooling

    def infer_shape(self, data: Shape) -> Shape:
        return self.pooling.infer_shape(data)

    def infer_dtype(self, data: DType) -> DType:
        return data

    def reference(self, data: Array) -> Any:
        return as_codes(self.pooling.reference(data.astype(FLOAT32)), data.dtype)
