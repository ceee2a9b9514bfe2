"""The fused recurrent layer."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.onnx._builder import Builder, Tensor, only, rule

# The ONNX operator, and which of MXNet's gates each of its gates is.
_MODES = {
    "lstm": ("LSTM", [0, 3, 1, 2]),
    "gru": ("GRU", [1, 0, 2]),
    "rnn_tanh": ("RNN", [0]),
    "rnn_relu": ("RNN", [0]),
}


@rule("RNN")
def rnn(g: Builder, op: Any, x: Tensor, parameters: Tensor, *states: Tensor) -> list[str]:
    only(
        op,
        projection_size=[None],
        lstm_state_clip_min=[None],
        lstm_state_clip_max=[None],
        use_sequence_length=[False],
    )
    (operator, gates), units, ways = _MODES[op.mode], op.state_size, 1 + op.bidirectional
    attributes = {"hidden_size": units, "direction": "bidirectional" if ways == 2 else "forward"}
    if op.mode == "gru":
        attributes["linear_before_reset"] = 1
    if op.mode == "rnn_relu":
        attributes["activations"] = ["Relu"] * ways

    # For each layer and direction, two matrices; after all those, two biases for each.
    widths = [x.fixed(2)] + [ways * units] * (op.num_layers - 1)
    columns = [n for width in widths for n in [width, units] * ways]
    ends = np.cumsum(columns + [1] * len(columns)) * len(gates) * units
    parts = [
        part.reshape(len(gates), units, -1)[gates].reshape(len(gates) * units, -1)
        for part in np.split(g.stored(parameters, "input 'parameters'"), ends[:-1])
    ]
    y, finals = x.name, []
    for first in range(0, len(columns), 2 * ways):
        weights = parts[first : first + 2 * ways]
        biases = np.stack(parts[len(columns) + first :][: 2 * ways]).reshape(ways, -1)
        initial = [g.slice(state, 0, first // 2, first // 2 + ways) for state in states]
        inputs = np.stack(weights[::2]), np.stack(weights[1::2]), biases
        y, *final = g.several(1 + len(states), operator, y, *inputs, "", *initial, **attributes)
        y = g.reshape(g("Transpose", y, perm=[0, 2, 1, 3]), 0, 0, -1)
        finals.append(final)
    return [y, *(g("Concat", *each, axis=0) for each in zip(*finals) if op.state_outputs)]
