"""Fused recurrent layers."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.nn.dropout import Dropout
from addback.ops.definitions.nn.rnn_cells import CELLS, CellRun, Lstm, States, Weights
from addback.ops.definitions.shape.rearrange import Concat
from addback.ops.definitions.shared.axes import normalize_axis
from addback.ops.definitions.shared.counts import whole_numbers
from addback.ops.definitions.shared.masks import drawn_mask
from addback.ops.operator import UNKNOWN, Op
from addback.ops.registry import register

_MAX_LAYERS = 10_000  # shape rules walk the layers, so a wild count must be refused first


@register("RNN")
class RNN(Op):
    """Recurrent layers over (time, batch, size) data. With x = W_i @ input + b_i and
    u = W_h @ h + b_h, each split into the gates in the order shown, a step is:

    rnn_relu  h = max(x + u, 0)
    rnn_tanh  h = tanh(x + u)
    lstm      i, f, g, o = x + u;  c = sigmoid(f) * c + sigmoid(i) * tanh(g)
              h = sigmoid(o) * tanh(c), and with `projection_size` then h = W_p @ h
    gru       r, z = sigmoid(x + u);  n = tanh(x_n + r * u_n);  h = (1 - z) * n + z * h

    `parameters` is flat: W_i, W_h (and W_p) of each layer and direction, then b_i, b_h of each.
    `state` (h) and `state_cell` (c) have shape (layers * directions, batch, size), and
    `state_outputs` adds their last values as outputs. In training, dropout with probability `p`
    is applied between layers.

    An LSTM's c is clipped to `lstm_state_clip_min` and `lstm_state_clip_max`, and with
    `lstm_state_clip_nan` a NaN in it becomes the lower limit. With `use_sequence_length`, each
    sequence has only its first `sequence_length` steps, in both directions; later outputs are 0.
    """

    inputs = ("data", "parameters", "state", "state_cell", "sequence_length")
    floats_only = True
    uses_mode = has_weight = True
    own_dtype = no_gradient = ("sequence_length",)

    state_size: int
    num_layers: int
    bidirectional: bool = False
    mode: Literal["gru", "lstm", "rnn_relu", "rnn_tanh"]
    p: float = 0.0
    state_outputs: bool = False
    projection_size: int | None = None
    lstm_state_clip_min: float | None = None
    lstm_state_clip_max: float | None = None
    lstm_state_clip_nan: bool = False
    use_sequence_length: bool = False

    @property
    def directions(self) -> int:
        return 2 if self.bidirectional else 1

    @property
    def gates(self) -> int:
        return CELLS[self.mode].gates

    @property
    def state_count(self) -> int:
        return 2 if self.mode == "lstm" else 1

    @property
    def is_plain(self) -> bool:
        """Whether it has neither lengths nor clipping."""
        return not self.use_sequence_length and self.lstm_state_clip_min is None

    @property
    def hidden_size(self) -> int:
        """The size of h."""
        return self.projection_size or self.state_size

    @property
    def is_random(self) -> bool:  # type: ignore[override]
        """Whether it has dropout. Outside training `in_mode` removes that."""
        return self.p > 0 and self.num_layers > 1

    def validate(self) -> None:
        Dropout(p=self.p).validate()
        for name in ("state_size", "num_layers", "projection_size"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise MXNetError(f"{name} is {value}, expected at least 1")
        if self.num_layers > _MAX_LAYERS:
            raise MXNetError(f"num_layers is {self.num_layers}, over the limit of {_MAX_LAYERS}")
        if self.projection_size and self.mode != "lstm":
            raise MXNetError(f"projection_size needs mode 'lstm', got {self.mode!r}")
        low, high = self.lstm_state_clip_min, self.lstm_state_clip_max
        if (low is None) != (high is None) or not (low or 0) <= (high or 0):
            raise MXNetError(f"lstm_state_clip_min is {low} and _max is {high}, expected a range")
        if low is not None and self.mode != "lstm":
            raise MXNetError(f"lstm_state_clip_min needs mode 'lstm', got {self.mode!r}")

    def in_mode(self, training: bool) -> Self:
        op = super().in_mode(training)
        return op.replace(p=0.0) if op.p and not training else op

    def input_names(self) -> tuple[str, ...]:
        return self.inputs[: 2 + self.state_count] + self.inputs[4:] * self.use_sequence_length

    def output_names(self) -> tuple[str, ...]:
        count = 1 + self.state_count if self.state_outputs else 1
        return ("output", "state_output", "statecell_output")[:count]

    def hidden_names(self) -> tuple[str, ...]:
        return ("mask",) * self.is_random + ("history",) * self.training

    def history_shape(self, steps: int, batch: int) -> Shape:
        """That of the gates and states of every step, which training leaves for backward."""
        width = len(CELLS[self.mode].history) * self.state_size + (self.projection_size or 0)
        return (self.num_layers * self.directions, steps, batch, width)

    def parameter_slices(self, input_size: int) -> list[list[tuple[int, int, int, int]]]:
        """For each layer and direction, the offsets of W_input, W_hidden, b_input and b_hidden."""
        offsets = [
            (parts[0][0], parts[1][0], parts[2][0], parts[3][0])
            for parts in self.layout(input_size)[0]
        ]
        return [offsets[i : i + self.directions] for i in range(0, len(offsets), self.directions)]

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        if len(data) != 3:
            raise MXNetError(f"data has shape {data}, expected (time, batch, size)")
        rows = (self.num_layers * self.directions, data[1])
        return {
            "parameters": (self.layout(data[2])[1],),
            "state": (*rows, self.hidden_size),
            "state_cell": (*rows, self.state_size),
            "sequence_length": data[1:2],
        }

    def infer_shape(self, data: Shape, parameters: Shape, *states: Shape) -> list[Shape]:
        output = (*data[:2], self.directions * self.hidden_size)
        masks: list[Shape] = [(self.num_layers - 1, *output)] if self.is_random else []
        history = [self.history_shape(*data[:2])] * self.training
        return [
            output,
            *(states[: self.state_count] if self.state_outputs else ()),
            *masks,
            *history,
        ]

    def reference(self, data: Array, parameters: Array, *states: Array) -> Any:
        masks = []
        if self.is_random:
            shape = (self.num_layers - 1, *self.infer_shape(data.shape, parameters.shape)[0])
            masks = [drawn_mask(self.p, shape, data.dtype)]
        output, runs = self._run(data, parameters, states, *masks, keeps=self.training)
        last = map(np.stack, zip(*(run.states for run in runs)))
        history = [np.stack([run.history() for run in runs])] if self.training else []
        return output, *(last if self.state_outputs else ()), *masks, *history

    def backward(
        self, grads: list[Array], inputs: list[Array], mask: Array | None, history: Array | None
    ) -> Any:
        # `history` is for the native kernel. The reference runs forward again, and so checks it.
        data, parameters, *states = inputs
        _, runs = self._run(data, parameters, tuple(states), mask, keeps=True)
        grad, for_last = grads[0], grads[1:] or list(map(np.zeros_like, states[: self.state_count]))
        for_parameters = np.zeros(parameters.shape, parameters.dtype)
        for_weights = self._weights(for_parameters, data.shape[2])
        for_first: list[States] = [()] * len(runs)
        for layer in reversed(range(self.num_layers)):
            parts = []
            for i, half in enumerate(np.split(grad, self.directions, 2), layer * self.directions):
                last = tuple(state[i] for state in for_last)
                part, for_first[i] = runs[i].backward(half, last, for_weights[i])
                parts.append(part)
            grad = sum(parts[1:], parts[0])
            if layer and mask is not None:
                grad = grad * mask[layer - 1]
        return grad, for_parameters, *map(np.stack, zip(*for_first))

    def _run(
        self,
        data: Array,
        parameters: Array,
        states: States,
        mask: Array | None = None,
        *,
        keeps: bool,
    ) -> tuple[Array, list[CellRun]]:
        cell, weights = CELLS[self.mode], self._weights(parameters, data.shape[2])
        if self.lstm_state_clip_min is not None and self.lstm_state_clip_max is not None:
            cell = Lstm(
                (self.lstm_state_clip_min, self.lstm_state_clip_max), self.lstm_state_clip_nan
            )
        live = None
        if self.use_sequence_length:
            states, lengths = (
                states[:-1],
                whole_numbers("sequence_length", states[-1], 0, len(data)),
            )
            live = np.arange(len(data))[:, None, None] < lengths[:, None]
            data = np.where(live, data, 0)
        runs: list[CellRun] = []
        for layer in range(self.num_layers):
            if layer and mask is not None:
                data = data * mask[layer - 1]
            for reverse in (False, True)[: self.directions]:
                first = tuple(state[len(runs)] for state in states)
                runs.append(CellRun(cell, weights[len(runs)], data, first, reverse, keeps, live))
            data = np.concatenate([run.output for run in runs[-self.directions :]], 2)
        return data, runs

    def _weights(self, flat: Array, input_size: int) -> list[Weights]:
        return [
            Weights(*(flat[at : at + math.prod(shape)].reshape(shape) for at, shape in parts))
            for parts in self.layout(input_size)[0]
        ]

    def layout(self, input_size: int) -> tuple[list[list[tuple[int, Shape]]], int]:
        """The offset and shape of each field of each run's `Weights`, and the total size."""
        rows, end = self.gates * self.state_size, 0

        def take(*shape: int) -> tuple[int, Shape]:
            nonlocal end
            start, end = end, end + math.prod(shape)
            return start, shape

        runs = []
        for i in range(self.num_layers * self.directions):
            columns = input_size if i < self.directions else self.directions * self.hidden_size
            runs.append([take(rows, columns), take(rows, self.hidden_size)])
            if self.projection_size:
                runs[-1].append(take(self.projection_size, self.state_size))
        for parts in runs:
            parts[2:2] = take(rows), take(rows)
        return runs, end


@register("_rnn_param_concat")
class RNNParamConcat(Concat):
    """`Concat` for the parameters of `RNN`. Inputs of unknown size share what the others leave of
    the output equally, as the first layer's input weights of both directions do."""

    def shapes_from_output(self, output: Shape, *inputs: Shape | None) -> Mapping[str, Shape]:
        axis = normalize_axis(self.dim, output)
        sizes = [shape[axis] if shape and len(shape) > axis else UNKNOWN for shape in inputs]
        unknown = [name for name, size in zip(self.input_names(), sizes) if size == UNKNOWN]
        # Any more are inputs that inference has yet to reach, and they differ in size.
        if not 1 <= len(unknown) <= 2:
            return {}
        left = output[axis] - sum(size for size in sizes if size != UNKNOWN)
        if left < 0 or left % len(unknown):
            raise MXNetError(f"inputs of sizes {sizes} cannot make up the shape {output}")
        return dict.fromkeys(unknown, (*output[:axis], left // len(unknown), *output[axis + 1 :]))
