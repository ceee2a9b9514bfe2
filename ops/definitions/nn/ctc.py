"""Connectionist temporal classification."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.nn.softmax import LogSoftmax
from addback.ops.definitions.shared.counts import whole_numbers
from addback.ops.operator import Op
from addback.ops.registry import register


class _Lattice(NamedTuple):
    """The states of each sample are its labels, with a blank before, between and after them."""

    log_softmax: Array  # (time, batch, class)
    classes: Array  # (batch, state)
    emitted: Array  # (time, batch, state): the log probability of the state's class
    skips: Array  # (batch, state): 0 if it can follow the state two before it, else -inf
    ends: Array  # (batch, state): 0 if a path can end there, else -inf
    active: Array  # (time, batch, 1): whether the step is within the sample's length

    def prefixes(self) -> Array:
        """For 0 to `time` steps, the log probability of having reached each state."""
        alpha = np.full((len(self.emitted) + 1, *self.classes.shape), -np.inf)
        alpha[0, :, 0] = 0
        for t, emitted in enumerate(self.emitted):
            reached = np.logaddexp(alpha[t], _shifted(alpha[t], 1))
            reached = np.logaddexp(reached, _shifted(alpha[t], 2) + self.skips)
            alpha[t + 1] = np.where(self.active[t], reached + emitted, alpha[t])
        return alpha

    def suffixes(self) -> Array:
        """For each step and state, the log probability of finishing from there."""
        beta, rest = np.empty(self.emitted.shape), self.ends
        for t in reversed(range(len(beta))):
            beta[t], onward = rest, rest + self.emitted[t]
            leaving = np.logaddexp(onward, _shifted(onward, -1))
            leaving = np.logaddexp(leaving, _shifted(onward + self.skips, -2))
            rest = np.where(self.active[t], leaving, rest)
        return beta

    def log_likelihood(self, prefixes: Array) -> Any:
        return np.logaddexp.reduce(prefixes[-1] + self.ends, 1)


@register("CTCLoss", "ctc_loss", "_contrib_CTCLoss", "_contrib_ctc_loss")
class CTCLoss(Op):
    """y[b] = -log of the probability that softmax(data[:, b]) spells label[b], once repeats are
    merged and blanks removed. `data` is (time, batch, classes) and `label` is (batch, length).

    With `blank_label` "first" the blank is class 0, and a label ends at its first 0. With "last"
    it is the last class, and a label ends at its first -1. `use_data_lengths` and
    `use_label_lengths` add inputs that give each sample's lengths. A label that is too long for
    its data has the loss inf and a zero gradient.
    """

    inputs = ("data", "label", "data_lengths", "label_lengths")
    outputs = ("output0",)
    floats_only = True
    own_dtype = no_gradient = inputs[1:]

    use_data_lengths: bool = False
    use_label_lengths: bool = False
    blank_label: Literal["first", "last"] = "first"

    def input_names(self) -> tuple[str, ...]:
        taken = (True, True, self.use_data_lengths, self.use_label_lengths)
        return tuple(name for name, is_taken in zip(self.inputs, taken) if is_taken)

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        if len(data) != 3 or not data[2]:
            raise MXNetError(f"data has shape {data}, expected (time, batch, classes)")
        return dict.fromkeys(self.inputs[2:], data[1:2])

    def infer_shape(self, data: Shape, label: Shape, *lengths: Shape) -> Shape:
        if len(label) != 2 or label[0] != data[1]:
            raise MXNetError(f"label has shape {label}, expected ({data[1]}, length)")
        return data[1:2]

    def reference(self, *inputs: Array) -> Any:
        lattice = self._lattice(inputs)
        return -lattice.log_likelihood(lattice.prefixes())

    def backward(self, grad: Array, inputs: list[Array]) -> Any:
        lattice = self._lattice(inputs)
        prefixes = lattice.prefixes()
        total = lattice.log_likelihood(prefixes)[:, None]
        visits = np.exp(prefixes[1:] + lattice.suffixes() - total)
        result = np.exp(lattice.log_softmax)
        steps, samples, _ = np.indices(visits.shape, sparse=True)
        np.subtract.at(result, (steps, samples, lattice.classes), visits)
        return np.where(lattice.active & (total != -np.inf), result * grad[:, None], 0)

    def _lattice(self, inputs: Sequence[Array]) -> _Lattice:
        given = dict(zip(self.input_names(), inputs))
        time, batch, count = given["data"].shape
        steps = given.get("data_lengths", np.full(batch, time))
        active = np.arange(time)[:, None] < whole_numbers("data_lengths", steps, 0, time)
        classes, lengths = self._states(given["label"], given.get("label_lengths"), count)
        log_softmax = LogSoftmax().reference(given["data"].astype(np.float64))
        skips = np.zeros(classes.shape)
        skips[:, 2:][classes[:, 2:] == classes[:, :-2]] = -np.inf
        from_end = 2 * lengths[:, None] - np.arange(classes.shape[1])
        ends = np.where((from_end == 0) | (from_end == 1), 0, -np.inf)
        emitted = log_softmax[:, np.arange(batch)[:, None], classes]
        return _Lattice(log_softmax, classes, emitted, skips, ends, active[..., None])

    def _states(self, label: Array, lengths: Array | None, count: int) -> tuple[Array, Array]:
        """The class of every state, and the length of every label."""
        least = int(self.blank_label == "first")
        if lengths is None:
            counts = np.logical_and.accumulate(label != least - 1, 1).sum(1)
        else:
            counts = whole_numbers("label_lengths", lengths, 0, label.shape[1])
        used = np.arange(label.shape[1]) < counts[:, None]
        classes = np.full((len(label), 2 * label.shape[1] + 1), 0 if least else count - 1)
        classes[:, 1::2][used] = whole_numbers("label", label[used], least, least + count - 2)
        return classes, counts


def _shifted(states: Array, distance: int) -> Array:
    """Each state's value moved `distance` states on, with -inf where none arrives."""
    result = np.full(states.shape, -np.inf)
    if distance > 0:
        result[:, distance:] = states[:, :-distance]
    else:
        result[:, :distance] = states[:, -distance:]
    return result
