"""One direction of one recurrent layer in NumPy: its steps, and its loops over time."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from addback.core.types import Array

States = tuple[Array, ...]  # h, and for an LSTM also c


class Weights(NamedTuple):
    input: Array
    hidden: Array
    input_bias: Array
    hidden_bias: Array
    projection: Array | None = None


class Cell:
    """A step, given x = W_input @ input + b_input and h = W_hidden @ state + b_hidden."""

    gates = 1
    history: tuple[str, ...] = ("h",)  # the vectors that RNN keeps of each step

    def forward(self, x: Array, h: Array, states: States) -> tuple[States, Any]:
        """The new states, and what `backward` needs."""
        raise NotImplementedError

    def backward(self, grads: States, kept: Any) -> tuple[Array, Array, tuple[Any, ...]]:
        """The gradients of x, of h, and of the old states where the step reads them directly."""
        raise NotImplementedError


class _Relu(Cell):
    def forward(self, x: Array, h: Array, states: States) -> tuple[States, Any]:
        output = np.maximum(x + h, 0)
        return (output,), output

    def backward(self, grads: States, kept: Any) -> tuple[Array, Array, tuple[Any, ...]]:
        grad = np.where(kept > 0, grads[0], kept)  # elsewhere it is 0, or a NaN to pass on
        return grad, grad, (0,)


class _Tanh(Cell):
    def forward(self, x: Array, h: Array, states: States) -> tuple[States, Any]:
        output = np.tanh(x + h)
        return (output,), output

    def backward(self, grads: States, kept: Any) -> tuple[Array, Array, tuple[Any, ...]]:
        grad = grads[0] * (1 - kept * kept)
        return grad, grad, (0,)


class Lstm(Cell):
    gates = 4
    history = "i", "f", "g", "o", "c", "h"

    def __init__(self, limits: tuple[float, float] | None = None, clips_nan: bool = False) -> None:
        self._limits, self._clips_nan = limits, clips_nan

    def forward(self, x: Array, h: Array, states: States) -> tuple[States, Any]:
        i, f, g, o = _split(x + h, 4)
        i, f, g, o = _sigmoid(i), _sigmoid(f), np.tanh(g), _sigmoid(o)
        cell = f * states[1] + i * g
        is_clipped = None
        if self._limits:
            low, high = self._limits
            is_clipped = (cell < low) | (cell > high) | (np.isnan(cell) & self._clips_nan)
            cell = np.where(is_clipped, np.fmin(np.fmax(cell, low), high), cell)
        squashed = np.tanh(cell)
        return (o * squashed, cell), (i, f, g, o, states[1], squashed, is_clipped)

    def backward(self, grads: States, kept: Any) -> tuple[Array, Array, tuple[Any, ...]]:
        i, f, g, o, old_cell, squashed, is_clipped = kept
        for_cell = grads[1] + grads[0] * o * (1 - squashed * squashed)
        if is_clipped is not None:
            for_cell = np.where(is_clipped, 0, for_cell)
        parts = [
            for_cell * g * i * (1 - i),
            for_cell * old_cell * f * (1 - f),
            for_cell * i * (1 - g * g),
            grads[0] * squashed * o * (1 - o),
        ]
        grad = np.concatenate(parts, 1)
        return grad, grad, (0, for_cell * f)


class _Gru(Cell):
    gates = 3
    history = "r", "z", "n", "u_n", "h"

    def forward(self, x: Array, h: Array, states: States) -> tuple[States, Any]:
        (xr, xz, xn), (hr, hz, hn) = _split(x, 3), _split(h, 3)
        r, z = _sigmoid(xr + hr), _sigmoid(xz + hz)
        n = np.tanh(xn + r * hn)
        return ((1 - z) * n + z * states[0],), (r, z, n, hn, states[0])

    def backward(self, grads: States, kept: Any) -> tuple[Array, Array, tuple[Any, ...]]:
        r, z, n, hn, old = kept
        for_n = grads[0] * (1 - z) * (1 - n * n)
        gates = [for_n * hn * r * (1 - r), grads[0] * (old - n) * z * (1 - z)]
        for_x, for_h = np.concatenate([*gates, for_n], 1), np.concatenate([*gates, for_n * r], 1)
        return for_x, for_h, (grads[0] * z,)


CELLS: dict[str, Cell] = {"rnn_relu": _Relu(), "rnn_tanh": _Tanh(), "lstm": Lstm(), "gru": _Gru()}


class CellRun:
    """Runs a cell over (time, batch, size) data. `keeps` stores what `backward` needs.

    Where `live`, of shape (time, batch, 1), is false, a step gives 0 and leaves the states alone.
    """

    def __init__(
        self,
        cell: Cell,
        weights: Weights,
        data: Array,
        states: States,
        reverse: bool,
        keeps: bool,
        live: Array | None = None,
    ) -> None:
        self._cell, self._weights, self._data = cell, weights, data
        self._live = live
        self._times = range(len(data))[:: -1 if reverse else 1]
        self._kept: dict[int, tuple[Array, States, Any]] = {}
        self.output = np.empty((len(data), *states[0].shape), data.dtype)
        from_input = _times_matrix(data, weights.input.T)
        from_input += weights.input_bias
        for t in self._times:
            before, old = states, states[0]
            from_hidden = old @ weights.hidden.T
            from_hidden += weights.hidden_bias
            states, kept = cell.forward(from_input[t], from_hidden, states)
            if keeps:
                self._kept[t] = old, states, kept
            if weights.projection is not None:
                states = (states[0] @ weights.projection.T, *states[1:])
            (self.output[t],) = self._where_live(t, states[:1], (0,))
            states = self._where_live(t, states, before)
        self.states = states

    def _where_live(self, t: int, values: States, otherwise: tuple[Any, ...]) -> States:
        if self._live is None:
            return values
        return tuple(np.where(self._live[t], *pair) for pair in zip(values, otherwise))

    def history(self) -> Array:
        """For each step and sequence, the cell's gates, c, h, and h again if it is projected."""
        count, is_projected = len(self._cell.history), self._weights.projection is not None
        width = count * self.states[-1].shape[1] + is_projected * self.output.shape[2]
        found = np.empty((*self.output.shape[:2], width), self.output.dtype)
        for t, (_, states, kept) in self._kept.items():
            vectors = [
                *kept[: count - len(states)],
                *states[::-1],
                *[self.output[t]] * is_projected,
            ]
            found[t] = np.concatenate(vectors, 1)
        return found

    def backward(self, grad: Array, grads: States, into: Weights) -> tuple[Array, States]:
        """Adds the weights' gradients to `into`. Returns those of the data and the first states."""
        weights = self._weights
        for_x, for_h = np.empty((2, *grad.shape[:2], len(weights.input)), grad.dtype)
        olds = np.empty_like(self.output)
        for t in reversed(self._times):
            olds[t], (unprojected, *_), kept = self._kept[t]
            for_output, *for_cell = self._where_live(t, (grads[0] + grad[t], *grads[1:]), (0, 0))
            if weights.projection is not None and into.projection is not None:
                into.projection[...] += for_output.T @ unprojected
                for_output = for_output @ weights.projection
            for_x[t], for_h[t], direct = self._cell.backward((for_output, *for_cell), kept)
            grads = self._where_live(t, (direct[0] + for_h[t] @ weights.hidden, *direct[1:]), grads)
        into.input[...] += _rows(for_x).T @ _rows(self._data)
        into.hidden[...] += _rows(for_h).T @ _rows(olds)
        into.input_bias[...] += for_x.sum((0, 1), dtype=np.float64)
        into.hidden_bias[...] += for_h.sum((0, 1), dtype=np.float64)
        return _times_matrix(for_x, weights.input), grads


def _rows(steps: Array) -> Array:
    time, batch, size = steps.shape
    return steps.reshape(time * batch, size)


def _times_matrix(steps: Array, matrix: Array) -> Any:
    """steps @ matrix as one product, where matmul would make one for each step."""
    return (_rows(steps) @ matrix).reshape(*steps.shape[:2], matrix.shape[1])


def _split(gates: Array, count: int) -> Any:
    return gates.reshape(len(gates), count, gates.shape[1] // count).swapaxes(0, 1)


def _sigmoid(x: Array) -> Any:
    return 0.5 + 0.5 * np.tanh(0.5 * x)
