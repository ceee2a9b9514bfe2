"""The likelihood of sequences of events that excite further events."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.shared.positions import positions
from addback.ops.operator import Op
from addback.ops.registry import register


class _Event(NamedTuple):
    """One step of all sequences that reach it."""

    at: tuple[Array, Array]  # the sequences, and their marks
    elapsed: Array  # since the last event of that mark
    decay: Array
    memory: Array  # of that mark's earlier events, just before this one
    intensity: Array


@register("_contrib_hawkesll")
class HawkesLogLikelihood(Op):
    """The log likelihood of N sequences under K independent Hawkes processes, and the new `state`.

    Mark k has the intensity lda[n, k] + alpha[k] * beta[k] * s(t). The memory s starts as
    state[n, k], decays at the rate beta[k], and rises by 1 with each event of that mark. `lags`
    holds the times between events and `marks` their marks, both of shape (N, T). Sequence n has
    valid_length[n] events, and is observed until max_time[n].
    """

    inputs = ("lda", "alpha", "beta", "state", "lags", "marks", "valid_length", "max_time")
    outputs = ("output", "out_state")
    own_dtype = no_gradient = ("marks", "valid_length")
    floats_only = True

    def parameter_shapes(self, lda: Shape) -> Mapping[str, Shape]:
        if len(lda) != 2:
            raise MXNetError(f"lda has shape {lda}, expected (sequences, marks)")
        by_sequence = dict.fromkeys(("valid_length", "max_time"), lda[:1])
        return {"alpha": lda[1:], "beta": lda[1:], "state": lda, **by_sequence}

    def infer_shape(self, *shapes: Shape) -> list[Shape]:
        lda, lags, marks = shapes[0], shapes[4], shapes[5]
        if len(lags) != 2 or lags[0] != lda[0] or marks != lags:
            raise MXNetError(
                f"shapes {lags} and {marks} of lags and marks are not both ({lda[0]}, T)"
            )
        return [lda[:1], lda]

    def replay(self, inputs: Sequence[Array]) -> tuple[list[_Event], Array, Array, Array]:
        """The events. Then for each mark: the time from its last event to the end, the memory at
        the end, and how much memory has decayed."""
        lda, alpha, beta, state, lags, marks, valid_length, max_time = inputs
        lengths = positions(valid_length, lags.shape[1] + 1, "raise")
        times, last = lags.cumsum(1, np.float64), np.zeros(lda.shape)
        memory, received = state.astype(np.float64), state.astype(np.float64)
        events = []
        for step in range(lengths.max(initial=0)):
            rows = np.flatnonzero(step < lengths)
            mark = positions(marks[rows, step], len(alpha), "raise")
            at = rows, mark
            elapsed = times[rows, step] - last[at]
            decay = np.exp(-beta[mark] * elapsed)
            left = memory[at] * decay
            events.append(
                _Event(at, elapsed, decay, left, lda[at] + left * alpha[mark] * beta[mark])
            )
            memory[at], last[at] = left + 1, times[rows, step]
            received[at] += 1
        rest = max_time[:, None] - last
        memory *= np.exp(-beta * rest)
        return events, rest, memory, received - memory

    def reference(self, *inputs: Array) -> Any:
        lda, alpha, *_, max_time = inputs
        events, _, memory, decayed = self.replay(inputs)
        total = -(lda * max_time[:, None].astype(np.float64) + alpha * decayed).sum(1)
        for event in events:
            total[event.at[0]] += np.log(event.intensity)
        return total, memory

    def backward(self, grads: list[Array], inputs: list[Array]) -> Any:
        lda, alpha, beta, _, lags, *_, max_time = inputs
        events, rest, memory, decayed = self.replay(inputs)
        grad = grads[0][:, None].astype(np.float64)
        for_memory = grad * alpha + grads[1]
        for_lda, for_alpha = -grad * max_time[:, None] * np.ones(lda.shape), -grad * decayed
        for_beta, for_last = -for_memory * memory * rest, for_memory * memory * beta
        for_max_time, for_times = -(grad * lda + for_last).sum(1), np.zeros(lags.shape)
        for_memory *= np.exp(-beta * rest)
        for step, (at, elapsed, decay, left, intensity) in reversed(list(enumerate(events))):
            rows, mark = at
            for_intensity = grad[rows, 0] / intensity
            for_left = for_memory[at] + for_intensity * alpha[mark] * beta[mark]
            for_lda[at] += for_intensity
            for_alpha[at] += for_intensity * beta[mark] * left
            for_beta[at] += (for_intensity * alpha[mark] - for_left * elapsed) * left
            for_elapsed = -for_left * left * beta[mark]
            for_times[rows, step] = for_last[at] + for_elapsed
            for_last[at], for_memory[at] = -for_elapsed, for_left * decay
        for_state, for_lags = for_memory - grad * alpha, for_times[:, ::-1].cumsum(1)[:, ::-1]
        return for_lda, for_alpha.sum(0), for_beta.sum(0), for_state, for_lags, for_max_time
