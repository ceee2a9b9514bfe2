"""Candidates for a sampled softmax, over classes that are sorted by falling frequency."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.randomness import generator
from addback.core.types import Array, DType, Shape
from addback.ops.operator import Op
from addback.ops.registry import register


@register("_sample_unique_zipfian")
class SampleUniqueZipfian(Op):
    """Rows of distinct classes below `range_max`, and for each row how many draws it took.

    A draw gives class k with the probability log((k + 2) / (k + 1)) / log(range_max + 1).
    """

    inputs = ()
    outputs = ("output0", "output1")
    is_random = True
    differentiable = False

    range_max: int
    shape: tuple[int, ...] = ()

    def validate(self) -> None:
        if len(self.shape) != 2 or self.shape[1] > self.range_max:
            raise MXNetError(
                f"shape is {self.shape}, expected (rows, n) with n <= range_max = {self.range_max}"
            )

    def infer_shape(self) -> list[Shape]:
        return [self.shape, self.shape[:1]]

    def infer_dtype(self) -> DType:
        return np.dtype("int64")

    def reference(self) -> Any:
        classes, draws = np.empty(self.shape, np.int64), np.zeros(self.shape[0], np.int64)
        for row in range(len(classes) if classes.size else 0):
            classes[row], draws[row] = self.distinct(self.shape[1])
        return classes, draws

    def distinct(self, count: int) -> tuple[Array, int]:
        drawn = firsts = np.empty(0, np.int64)
        while len(firsts) < count:
            exponents = generator().random(len(drawn) + 2 * count) * math.log1p(self.range_max)
            more = np.minimum(np.expm1(exponents).astype(np.int64), self.range_max - 1)
            drawn = np.concatenate([drawn, more])
            firsts = np.sort(np.unique(drawn, return_index=True)[1])[:count]
        return drawn[firsts], int(firsts[-1]) + 1
