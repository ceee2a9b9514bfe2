"""The two products of multi-head attention, on projections that are interleaved by head."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.operator import Op
from addback.ops.registry import register


class _Interleaved(Op):
    """Projections are (time, batch, heads * parts * size), with `parts` vectors for each head."""

    floats_only = True
    parts: ClassVar[int]  # of the input that holds the keys and the values, which come last

    heads: int

    def validate(self) -> None:
        if self.heads < 1:
            raise MXNetError(f"heads is {self.heads}, expected at least 1")

    def head_size(self, name: str, shape: Shape, parts: int) -> int:
        if len(shape) != 3 or not shape[2] or shape[2] % (self.heads * parts):
            raise MXNetError(
                f"{name} has shape {shape}, expected (time, batch, a multiple of "
                f"{self.heads * parts}) because heads is {self.heads}"
            )
        return shape[2] // (self.heads * parts)

    def split(self, array: Array, parts: int) -> Any:
        """One view of shape (batch, heads, time, size) for each part."""
        time, batch, width = array.shape
        shape = (time, batch, self.heads, parts, width // (self.heads * parts))
        return array.reshape(shape).transpose(3, 1, 2, 0, 4)

    def by_head(self, scores: Array) -> Array:
        """(batch * heads, queries, keys) as (batch, heads, queries, keys)."""
        return scores.reshape(len(scores) // self.heads, self.heads, *scores.shape[1:])


class Scores(_Interleaved):
    """The queries are the first part of the first input. With one input, it holds the keys too."""

    @property
    def query_parts(self) -> int:
        return self.parts if len(self.inputs) == 1 else 1

    def infer_shape(self, *shapes: Shape) -> Shape:
        queries, keys = shapes[0], shapes[-1]
        size = self.head_size(self.inputs[0], queries, self.query_parts)
        if self.head_size(self.inputs[-1], keys, self.parts) != size or keys[1] != queries[1]:
            raise MXNetError(
                f"keys_values has shape {keys}, expected (time, {queries[1]}, {2 * queries[2]}) "
                f"because queries has shape {queries}"
            )
        return (queries[1] * self.heads, queries[0], keys[0])

    def reference(self, *inputs: Array) -> Any:
        queries, keys = self._queries_and_keys(*inputs)
        return (queries / math.sqrt(queries.shape[3])) @ keys.swapaxes(2, 3)

    def backward(self, grad: Array, inputs: list[Array]) -> Any:
        results = [np.zeros(x.shape, x.dtype) for x in inputs]
        queries, keys = self._queries_and_keys(*inputs)
        for_queries, for_keys = self._queries_and_keys(*results)
        grad = self.by_head(grad) / math.sqrt(queries.shape[3])
        for_queries[...], for_keys[...] = grad @ keys, grad.swapaxes(2, 3) @ queries
        return results

    def _queries_and_keys(self, *arrays: Array) -> tuple[Array, Array]:
        return self.split(arrays[0], self.query_parts)[0], self.split(arrays[-1], self.parts)[-2]


class WeightedValues(_Interleaved):
    def infer_shape(self, projections: Shape, attention: Shape) -> Shape:
        size = self.head_size(self.inputs[0], projections, self.parts)
        time, batch, _ = projections
        if len(attention) != 3 or attention[::2] != (batch * self.heads, time):
            raise MXNetError(
                f"attention has shape {attention}, expected ({batch * self.heads}, queries, "
                f"{time}) because {self.inputs[0]} has shape {projections}"
            )
        return (attention[1], batch, self.heads * size)

    def reference(self, projections: Array, attention: Array) -> Any:
        values = self.split(projections, self.parts)[-1]
        return (self.by_head(attention) @ values).transpose(2, 0, 1, 3)

    def backward(self, grad: Array, inputs: list[Array]) -> Any:
        projections, attention = inputs
        (grad,), result = self.split(grad, 1), np.zeros(projections.shape, projections.dtype)
        self.split(result, self.parts)[-1] = self.by_head(attention).swapaxes(2, 3) @ grad
        return result, grad @ self.split(projections, self.parts)[-1].swapaxes(2, 3)


@register("_contrib_interleaved_matmul_selfatt_qk")
class SelfAttentionScores(Scores):
    """y[b * heads + h, i, j] = dot(q[i, b, h], k[j, b, h]) / sqrt(size).

    The input is (time, batch, heads * 3 * size), and holds q, k and v for each head in turn.
    """

    inputs = ("queries_keys_values",)
    parts = 3


@register("_contrib_interleaved_matmul_selfatt_valatt")
class SelfAttentionValues(WeightedValues):
    """y[i, b, h] = sum over j of attention[b * heads + h, i, j] * v[j, b, h].

    The first input is (time, batch, heads * 3 * size), and holds q, k and v for each head in turn.
    The output is (time, batch, heads * size).
    """

    inputs = ("queries_keys_values", "attention")
    parts = 3

    def parameter_shapes(self, projections: Shape) -> Mapping[str, Shape]:
        self.head_size(self.inputs[0], projections, self.parts)
        return {"attention": (projections[1] * self.heads, projections[0], projections[0])}


@register("_contrib_interleaved_matmul_encdec_qk")
class CrossAttentionScores(Scores):
    """y[b * heads + h, i, j] = dot(q[i, b, h], k[j, b, h]) / sqrt(size).

    `queries` is (time, batch, heads * size). `keys_values` is (time, batch, heads * 2 * size), and
    holds k and v for each head in turn.
    """

    inputs = ("queries", "keys_values")
    parts = 2


@register("_contrib_interleaved_matmul_encdec_valatt")
class CrossAttentionValues(WeightedValues):
    """y[i, b, h] = sum over j of attention[b * heads + h, i, j] * v[j, b, h].

    `keys_values` is (time, batch, heads * 2 * size), and holds k and v for each head in turn.
    The output is (queries, batch, heads * size).
    """

    inputs = ("keys_values", "attention")
    parts = 2
