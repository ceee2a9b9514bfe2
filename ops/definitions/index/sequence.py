"""Operators on batches of sequences that differ in length."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.shared.counts import whole_numbers
from addback.ops.definitions.shared.integers import KeepsIntegers
from addback.ops.operator import Op
from addback.ops.registry import register


class _Sequence(Op):
    inputs = ("data", "sequence_length")
    own_dtype = no_gradient = ("sequence_length",)

    use_sequence_length: bool = False

    @property
    def time_axis(self) -> int:
        axis: int = self.axis  # type: ignore[attr-defined]  # subclasses place it in MXNet's order
        return axis

    def validate(self) -> None:
        if self.time_axis not in (0, 1):
            raise MXNetError(f"axis is {self.time_axis}, expected 0 or 1")

    def input_names(self) -> tuple[str, ...]:
        return self.inputs if self.use_sequence_length else self.inputs[:1]

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        if len(data) < 2:
            raise MXNetError(f"data has shape {data}, expected a time axis and a batch axis")
        return {"sequence_length": (data[1 - self.time_axis],)}

    def time_first(self, array: Array) -> Array:
        """A view with the time axis first, or from such an array the reverse."""
        return array.swapaxes(0, self.time_axis)

    def lengths(self, data: Shape, given: Array | None, least: int) -> Array:
        time, batch = data[self.time_axis], data[1 - self.time_axis]
        if given is None:
            return np.full(batch, time)
        return whole_numbers("sequence_length", given, least, time)


@register("SequenceMask")
class SequenceMask(_Sequence, KeepsIntegers):
    """y = x within each sequence's length, and `value` beyond it.

    The data is (time, batch, ...), or (batch, time, ...) if `axis` is 1. Without
    `use_sequence_length`, y = x.
    """

    value: float = 0.0
    axis: int = 0

    def reference(self, data: Array, sequence_length: Array | None = None) -> Any:
        return self._masked(data, sequence_length, self.element("value", data.dtype))

    def backward(self, grad: Array, sequence_length: Array | None) -> Any:
        return self._masked(grad, sequence_length, 0)

    def _masked(self, data: Array, given: Array | None, value: Array | int) -> Array:
        if given is None:
            return data
        time = data.shape[self.axis]
        lengths = self.lengths(data.shape, np.minimum(given.astype(np.float64), time), 0)
        result = data.copy()
        self.time_first(result)[np.arange(time)[:, None] >= lengths] = value
        return result


@register("SequenceLast")
class SequenceLast(_Sequence):
    """y[b] = x[sequence_length[b] - 1, b], the last step of each sequence.

    The data is (time, batch, ...), or (batch, time, ...) if `axis` is 1. Without
    `use_sequence_length`, every sequence fills the time axis.
    """

    axis: int = 0

    def infer_shape(self, data: Shape, *sequence_length: Shape) -> Shape:
        if not data[self.axis]:
            raise MXNetError(f"data of shape {data} has no last step along axis {self.axis}")
        return (data[1 - self.axis], *data[2:])

    def reference(self, data: Array, sequence_length: Array | None = None) -> Any:
        return self.time_first(data)[self._last(data.shape, sequence_length)]

    def backward(
        self, grad: Array, sequence_length: Array | None, shapes: tuple[Shape, ...]
    ) -> Any:
        result = np.zeros(shapes[0], grad.dtype)
        self.time_first(result)[self._last(shapes[0], sequence_length)] = grad
        return result

    def _last(self, data: Shape, given: Array | None) -> tuple[Array, Array]:
        lengths = self.lengths(data, given, 1)
        return lengths - 1, np.arange(len(lengths))


@register("SequenceReverse")
class SequenceReverse(_Sequence):
    """Reverses each sequence within its length, and leaves the steps beyond it in place.

    The data is (time, batch, ...), or (batch, time, ...) if `axis` is 1. Without
    `use_sequence_length`, every sequence fills the time axis.
    """

    axis: int = 0

    def reference(self, data: Array, sequence_length: Array | None = None) -> Any:
        lengths = self.lengths(data.shape, sequence_length, 0)
        steps = np.arange(data.shape[self.axis])[:, None]
        sources = np.where(steps < lengths, lengths - 1 - steps, steps)
        return self.time_first(self.time_first(data)[sources, np.arange(len(lengths))])

    def backward(self, grad: Array, sequence_length: Array | None) -> Any:
        return self.reference(grad, sequence_length)
