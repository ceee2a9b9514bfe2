"""Initializers for the gates of recurrent layers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from addback.core.errors import BadValue
from addback.core.types import Shape
from addback.initializer.base import InitDesc, Initializer, create, register
from addback.ndarray import NDArray, zeros

_GATES = {
    "rnn_relu": ("",),
    "rnn_tanh": ("",),
    "lstm": ("_i", "_f", "_c", "_o"),
    "gru": ("_r", "_z", "_o"),
}


@register
class LSTMBias(Initializer):
    """Zeros, but `forget_bias` for the forget gate: the second quarter of an LSTM's bias."""

    def __init__(self, forget_bias: float = 1.0) -> None:
        super().__init__(forget_bias=forget_bias)
        self.forget_bias = forget_bias

    def _init_weight(self, name: str, arr: NDArray) -> None:
        hidden = len(arr) // 4
        arr[:] = 0
        arr[hidden : 2 * hidden] = self.forget_bias


@register
class FusedRNN(Initializer):
    """Fills the flat parameters of `mx.sym.RNN` gate by gate with `init`.

    If `init` is None, the network's initializer is used. LSTM forget gates get `forget_bias`.
    """

    def __init__(
        self,
        init: Initializer | str | None,
        num_hidden: int,
        num_layers: int,
        mode: str,
        bidirectional: bool = False,
        forget_bias: float = 1.0,
    ) -> None:
        if mode not in _GATES:
            raise BadValue(f"mode is {mode!r}, expected one of {tuple(_GATES)}")
        if min(num_hidden, num_layers) < 1:
            raise BadValue(f"num_hidden is {num_hidden} and num_layers {num_layers}, expected 1+")
        self._init = None if init is None else create(init)
        super().__init__(
            init=None if self._init is None else self._init.dumps(),
            num_hidden=num_hidden,
            num_layers=num_layers,
            mode=mode,
            bidirectional=bidirectional,
            forget_bias=forget_bias,
        )
        self._hidden, self._layers, self._gates = num_hidden, num_layers, _GATES[mode]
        self._directions, self._forget_bias = "lr" if bidirectional else "l", forget_bias

    def _init_weight(self, name: str, arr: NDArray) -> None:
        init = self._init or getattr(name, "global_init", None)
        if init is None or init is self:
            raise BadValue("FusedRNN needs init, unless the network has another initializer")
        pieces = []
        for piece_name, shape in self._pieces(self._input_size(arr.size)):
            piece = zeros(shape, dtype=arr.dtype)
            if piece_name.endswith("_f_bias"):
                piece[:] = self._forget_bias
            else:
                init(InitDesc(piece_name), piece)
            pieces.append(piece.asnumpy().ravel())
        arr[:] = np.concatenate(pieces)

    def _input_size(self, total: int) -> int:
        rows = len(self._directions) * len(self._gates) * self._hidden
        if self._layers * rows < total:  # else listing the pieces could take unbounded time
            rest = sum(math.prod(shape) for _, shape in self._pieces(0))
            if total > rest and (total - rest) % rows == 0:
                return (total - rest) // rows
        raise BadValue(f"{total} parameters do not fit an RNN with {self._kwargs}")

    def _pieces(self, input_size: int) -> Iterator[tuple[str, Shape]]:
        """Names and shapes, in the order of storage."""
        hidden, sides = self._hidden, self._directions
        for kind, layer, side, source, gate in product(
            ("weight", "bias"), range(self._layers), sides, ("i2h", "h2h"), self._gates
        ):
            width = hidden if source == "h2h" else hidden * len(sides) if layer else input_size
            shape = (hidden, width) if kind == "weight" else (hidden,)
            yield f"{side}{layer}_{source}{gate}_{kind}", shape
