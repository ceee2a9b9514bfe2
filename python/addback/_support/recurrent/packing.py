"""Where the flat parameters of the `RNN` operator hold each gate's weights and biases."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product

from addback.core.errors import BadValue
from addback.core.types import Shape

GATES = {
    "rnn_relu": ("",),
    "rnn_tanh": ("",),
    "lstm": ("_i", "_f", "_c", "_o"),
    "gru": ("_r", "_z", "_o"),
}


class Packing:
    def __init__(self, mode: str, num_hidden: int, num_layers: int, bidirectional: bool) -> None:
        if mode not in GATES:
            raise BadValue(f"mode is {mode!r}, expected one of {tuple(GATES)}")
        if min(num_hidden, num_layers) < 1:
            raise BadValue(f"num_hidden is {num_hidden} and num_layers {num_layers}, expected 1+")
        self.mode, self.hidden, self.layers = mode, num_hidden, num_layers
        self.gates, self.directions = GATES[mode], "lr" if bidirectional else "l"

    def pieces(self, input_size: int) -> Iterator[tuple[str, Shape]]:
        """Names and shapes, in the order of storage."""
        hidden, sides = self.hidden, self.directions
        for kind, layer, side, source, gate in product(
            ("weight", "bias"), range(self.layers), sides, ("i2h", "h2h"), self.gates
        ):
            width = hidden if source == "h2h" else hidden * len(sides) if layer else input_size
            shape = (hidden, width) if kind == "weight" else (hidden,)
            yield f"{side}{layer}_{source}{gate}_{kind}", shape

    def input_size(self, total: int) -> int:
        """The one for which there are `total` parameters."""
        rows = len(self.directions) * len(self.gates) * self.hidden
        if self.layers * rows < total:  # else listing the pieces could take unbounded time
            rest = sum(math.prod(shape) for _, shape in self.pieces(0))
            if total > rest and (total - rest) % rows == 0:
                return (total - rest) // rows
        raise BadValue(
            f"{total} parameters do not fit an RNN with mode={self.mode!r}, num_hidden="
            f"{self.hidden}, num_layers={self.layers} and bidirectional={self.directions == 'lr'}"
        )
