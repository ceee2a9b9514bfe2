"""Counts and comparisons that summarize whole arrays."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import FLOAT64, Array, DType, Shape
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import register


@register("_histogram")
class Histogram(Op):
    """How many elements fall into each bin, as int64, and the edges of the bins.

    Either `bins` holds the edges, or `bin_cnt` equal bins divide `range`. A bin includes its left
    edge, and the last one its right edge too. Other elements, NaN among them, are not counted.
    """

    inputs = ("data", "bins")
    outputs = ("output0", "output1")
    no_gradient = ("data",)

    bin_cnt: int | None = None
    range: tuple[float, ...] | None = None

    def validate(self) -> None:
        if self.bin_cnt is None:
            return
        if self.bin_cnt < 1:
            raise MXNetError(f"bin_cnt is {self.bin_cnt}, expected at least 1")
        ends = self.range or ()
        if len(ends) != 2 or not -math.inf < ends[0] <= ends[1] < math.inf:
            raise MXNetError(f"range is {self.range}, expected finite (low, high) with low <= high")

    def input_names(self) -> tuple[str, ...]:
        return self.inputs if self.bin_cnt is None else self.inputs[:1]

    def infer_shape(self, data: Shape, bins: Shape = ()) -> list[Shape]:
        if self.bin_cnt is not None:
            return [(self.bin_cnt,), (self.bin_cnt + 1,)]
        if len(bins) != 1 or bins[0] < 2:
            raise MXNetError(f"bins has shape {bins}, expected (n,) with at least 2 edges")
        return [(bins[0] - 1,), bins]

    def infer_dtype(self, data: DType, *bins: DType) -> list[DType]:
        return [np.dtype("int64"), data if bins or data.kind == "f" else FLOAT64]

    def reference(self, data: Array, bins: Any = None) -> Any:
        if bins is not None and not (bins[:-1] <= bins[1:]).all():
            raise MXNetError("the edges in bins do not ascend")
        ends: Any = self.range
        try:
            return (
                np.histogram(data, self.bin_cnt, ends) if self.bin_cnt else np.histogram(data, bins)
            )
        except ValueError:
            raise MXNetError(
                f"{data.dtype} cannot divide {ends} into {self.bin_cnt} bins"
            ) from None

    def gradient(self, F: Namespace[Any], grads: list[Any]) -> Any:
        return grads[1]


@register("_contrib_allclose")
class AllClose(Op):
    """1 if |a - b| <= atol + rtol * |b| everywhere, else 0, as uint8 of shape ().

    With `equal_nan`, NaN is close to NaN.
    """

    inputs = ("a", "b")
    differentiable = False

    rtol: float = 1e-5
    atol: float = 1e-8
    equal_nan: bool = True

    def parameter_shapes(self, a: Shape) -> Mapping[str, Shape]:
        return {"b": a}

    def result_shapes(self, shapes: Sequence[Shape]) -> list[Shape]:
        super().result_shapes(shapes)
        return [()]

    def infer_dtype(self, a: DType, b: DType) -> DType:
        return np.dtype("uint8")

    def reference(self, a: Array, b: Array) -> Any:
        return np.array(np.allclose(a, b, self.rtol, self.atol, self.equal_nan))
