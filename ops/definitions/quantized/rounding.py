"""Rounding a layer's weights to int8, with a step for each filter.

Without VNNI, a CPU adds the products of two neighbouring weights in 16 bits. With data of up to 255
that saturates once the two add up to more than 128. For such a CPU the step keeps every such sum
within 128. That costs trained weights under half a bit, where limiting each to 64 would cost one.

A few weights are then rounded the other way, so that the errors cancel within each window and each
filter, whose inputs are alike.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import FLOAT32, Array, DType, Shape
from addback.ops.definitions.quantized.codes import INT8, OnCodes

PAIR_LIMIT = 128
_CACHED = 1 << 16  # weights that are worked on at a time
_WHOLE = 1e-3  # of a step: what float32 may leave of a whole number of steps


class WeightSteps(OnCodes):
    inputs = ("weight",)

    limits_pairs: bool

    def infer_shape(self, weight: Shape) -> Shape:
        return weight[:1]

    def reference(self, weight: Array) -> Any:
        return weight_steps(weight, self.limits_pairs)


class RoundWeights(OnCodes):
    inputs = ("weight", "scale")

    def infer_dtype(self, *dtypes: DType) -> DType:
        return INT8

    def reference(self, weight: Array, steps: Array) -> Any:
        return rounded_weights(weight, steps)


def weight_steps(weight: Array, limits_pairs: bool = True) -> Array:
    """That of each filter. Weights that were rounded with `limits_pairs` get the step they had."""
    steps = np.zeros(len(weight), FLOAT32)
    for part in _parts(weight):
        filters = weight[part]
        flat = filters.reshape(len(filters), -1)
        single = abs(flat).max(1)
        if not np.isfinite(single).all():
            raise MXNetError("a weight is NaN or infinite, and has no int8 code")
        limit = np.maximum(single, abs(_pair_sums(filters)).max((1, 2), initial=0))
        steps[part] = (limit if limits_pairs else single) / 127
        # Rounding moves the largest sum by a step at most.
        for levels in (126, PAIR_LIMIT, 127):
            step = limit / levels
            rows = np.flatnonzero(_are_whole(flat[:, :8], step) & (single < 127.5 * step))
            rows = rows[_are_whole(flat[rows], step[rows])]
            steps[part][rows] = step[rows]
    return steps


def rounded_weights(weight: Array, steps: Array) -> Array:
    """Codes that are each less than a step from their weight."""
    codes = np.zeros(weight.shape, INT8)
    for part in _parts(weight):
        filters = weight[part]
        exact = _in_steps(filters.reshape(len(filters), -1), steps[part])
        nearest = np.rint(exact)
        for size in dict.fromkeys((math.prod(weight.shape[2:]), exact.shape[1])):
            if size > 1:
                _balance(exact.reshape(-1, size), nearest.reshape(-1, size))
        codes[part] = nearest.clip(-127, 127).reshape(filters.shape)
    return codes


def _parts(weight: Array) -> Iterator[slice]:
    count = max(_CACHED * len(weight) // max(weight.size, 1), 1)
    return (slice(first, first + count) for first in range(0, weight.size and len(weight), count))


def _pair_sums(filters: Array) -> Array:
    """Neighbours are those in a row of the kernel, with the channels last."""
    rows = filters if filters.ndim > 2 else filters[..., None]
    if rows.shape[1] % 2:
        rows = np.moveaxis(rows, 1, -1).reshape(len(rows), -1, rows.shape[1] * rows.shape[-1])
        rows = rows.swapaxes(1, 2)
    rows = rows.reshape(*rows.shape[:2], -1)
    sums: Array = rows[:, :-1:2] + rows[:, 1::2]
    return sums


def _in_steps(rows: Array, steps: Array) -> Array:
    quotient: Array = rows / np.where(steps > 0, steps, np.float32(np.inf))[:, None]
    return quotient


def _are_whole(rows: Array, steps: Array) -> Any:
    exact = _in_steps(rows, steps)
    return abs(exact - np.rint(exact)).max(1, initial=0) < _WHOLE


def _balance(exact: Array, codes: Array) -> None:
    """Move those codes that were closest to the next, until each row's errors add up to 0."""
    errors = exact - codes
    missing = np.rint(errors.sum(1))
    rows = np.flatnonzero(missing)
    missing = missing[rows]
    direction = np.sign(missing)
    leaning = errors[rows] * direction[:, None]
    while rows.size:
        chosen = leaning.argmax(1)
        codes[rows, chosen] += direction
        leaning[np.arange(len(rows)), chosen] = -1
        missing -= direction
        if not missing.all():
            left = missing != 0
            rows, missing, direction, leaning = (
                x[left] for x in (rows, missing, direction, leaning)
            )
