"""Random choices among integers, classes and orders."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.randomness import generator
from addback.core.types import Array, DType, Shape
from addback.ops.definitions.shape.creation import Source
from addback.ops.operator import Op
from addback.ops.registry import register

_INT32: DType = np.dtype("int32")


def _largest_index(dtype: DType) -> int:
    """Up to here, `dtype` holds every whole number."""
    if dtype.kind == "f":
        return 2 << int(np.finfo(dtype).nmant)
    return 1 if dtype.kind == "b" else int(np.iinfo(dtype).max)


@register("_random_randint", "random_randint")
class RandomRandint(Source):
    """Uniform integers in [low, high), as int32 by default."""

    is_random = True

    low: int
    high: int
    shape: tuple[int, ...] | None = None
    ctx: str = ""
    dtype: DType | None = None

    def validate(self) -> None:
        super().validate()
        dtype = self.infer_dtype()
        if dtype.kind not in "iu":
            raise MXNetError(f"dtype is {dtype}, expected an integer dtype")
        if not np.iinfo(dtype).min <= self.low < self.high <= np.iinfo(dtype).max + 1:
            raise MXNetError(f"low {self.low} and high {self.high} are no range of {dtype}")

    def infer_shape(self) -> Shape:
        return self.shape or ()

    def infer_dtype(self) -> DType:
        return _INT32 if self.dtype is None else self.dtype

    def reference(self) -> Any:
        dtype: Any = np.promote_types(self.infer_dtype(), _INT32)
        return generator().integers(self.low, self.high, self.infer_shape(), dtype)


@register("_sample_multinomial", "sample_multinomial")
class SampleMultinomial(Op):
    """Class indices, `shape` of them for each row of probabilities along the last axis of x.

    With `get_prob`, a second output holds log(x) of each drawn class, and has a gradient.
    """

    is_random = True
    floats_only = True

    shape: tuple[int, ...] = ()
    get_prob: bool = False
    dtype: DType = _INT32

    def output_names(self) -> tuple[str, ...]:
        return ("output0", "output1") if self.get_prob else ("output",)

    def infer_shape(self, data: Shape) -> Shape:
        if not data or data[-1] == 0:
            raise MXNetError(f"data of shape {data} has no classes")
        if data[-1] - 1 > _largest_index(self.dtype):
            raise MXNetError(f"dtype {self.dtype} cannot number {data[-1]} classes")
        return data[:-1] + self.shape

    def infer_dtype(self, data: DType) -> list[DType]:
        return [self.dtype, data] if self.get_prob else [self.dtype]

    def reference(self, data: Array) -> Any:
        rows = data.reshape(-1, data.shape[-1])
        bounds = rows.cumsum(1, dtype=np.float64)
        totals = bounds[:, -1:]
        if not ((rows >= 0).all() and (totals > 0).all() and np.isfinite(totals).all()):
            raise MXNetError("probabilities must be finite, not negative and not all 0")
        points = generator().random((len(rows), math.prod(self.shape))) * totals
        drawn = np.zeros(points.shape, np.intp)
        for bit in reversed(range(rows.shape[1].bit_length())):  # bisects all rows at once
            further = np.minimum(drawn + (1 << bit), rows.shape[1] - 1)
            drawn = np.where(np.take_along_axis(bounds, further - 1, 1) <= points, further, drawn)
        return (drawn, np.log(np.take_along_axis(rows, drawn, 1))) if self.get_prob else drawn

    def backward(self, grads: list[Array], data: Array, output0: Array | None) -> Any:
        rows = data.reshape(-1, data.shape[-1])
        result = np.zeros_like(rows)
        if output0 is not None:
            shape = (len(rows), math.prod(self.shape))
            key = np.arange(len(rows))[:, None], output0.reshape(shape).astype(np.intp)
            np.add.at(result, key, grads[1].reshape(shape) / rows[key])
        return result


@register("_shuffle", "shuffle")
class Shuffle(Op):
    """x with its first axis in a random order."""

    is_random = True
    hidden = ("order",)

    def infer_shape(self, data: Shape) -> list[Shape]:
        if not data:
            raise MXNetError("cannot shuffle an array of rank 0")
        return [data, data[:1]]

    def infer_dtype(self, data: DType) -> list[DType]:
        return [data, np.dtype("int64")]

    def reference(self, data: Array) -> Any:
        order = generator().permutation(len(data))
        return data[order], order

    def backward(self, grad: Array, order: Array) -> Any:
        return grad[np.argsort(order)]
