"""Attention as one operator. Only the executor's fusion pass makes it, and it has no gradient."""

from __future__ import annotations

from typing import Any, TypeVar

from addback.core.forking import cached_property
from addback.core.types import Array
from addback.ops.definitions.linalg.attention import WeightedValues
from addback.ops.definitions.nn.softmax import AnySoftmax
from addback.ops.operator import Op

T = TypeVar("T")


class FusedAttention(Op):
    """weighing(softmax(scale * scores(...)), values), with the softmax along the last axis."""

    scores: Op
    scale: float
    softmax: AnySoftmax
    weighing: Op

    @property
    def name(self) -> str:  # type: ignore[override]
        return "+".join(op.name for op in (self.scores, self.softmax, self.weighing))

    @cached_property
    def key(self) -> str:
        return f"{self.scores.key}{self.scale}{self.softmax.key}{self.weighing.key}"

    def __repr__(self) -> str:
        return self.name

    def input_names(self) -> tuple[str, ...]:
        return (*self.scores.input_names(), "values", *self.softmax.input_names()[1:])

    def arranged(self, weights: T, values: T) -> tuple[T, T]:
        """The inputs of `weighing`."""
        return (values, weights) if isinstance(self.weighing, WeightedValues) else (weights, values)

    def reference(self, *arrays: Array) -> Any:
        count = len(self.scores.input_names())
        shape = self.scores.result_shapes([x.shape for x in arrays[:count]])[0]
        scores = self.scores.reference(*arrays[:count]).reshape(shape) * self.scale
        weights = self.softmax.reference(scores, *arrays[count + 1 :])
        return self.weighing.reference(*self.arranged(weights, arrays[count]))
