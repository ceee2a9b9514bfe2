"""Cells whose projections are fully connected."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback import symbol
from addback._support.recurrent.gates import gru_step, lstm_step, plain_step
from addback._support.recurrent.packing import GATES
from addback.initializer import LSTMBias
from addback.rnn.rnn_cell.base import BaseRNNCell, Result, RNNParams


class _DenseCell(BaseRNNCell):
    _mode: str

    def __init__(
        self, num_hidden: int, prefix: str, params: RNNParams | None, bias_init: Any = None
    ) -> None:
        super().__init__(prefix, params)
        self._num_hidden, get = num_hidden, self.params.get
        self._iW, self._iB = get("i2h_weight"), get("i2h_bias", init=bias_init)
        self._hW, self._hB = get("h2h_weight"), get("h2h_bias")

    @property
    def state_info(self) -> list[dict[str, Any]]:
        count = 2 if self._mode == "lstm" else 1
        return [{"shape": (0, self._num_hidden), "__layout__": "NC"} for _ in range(count)]

    @property
    def _gate_names(self) -> Sequence[str]:
        return GATES[self._mode]

    def _projections(self, inputs: Any, hidden: Any, name: str) -> tuple[Any, Any]:
        width = self._num_hidden * len(self._gate_names)
        return (
            symbol.FullyConnected(inputs, self._iW, self._iB, num_hidden=width, name=f"{name}i2h"),
            symbol.FullyConnected(hidden, self._hW, self._hB, num_hidden=width, name=f"{name}h2h"),
        )


class RNNCell(_DenseCell):
    """`h = activation(W x + b + U h + c)`."""

    _mode = "rnn_tanh"

    def __init__(
        self,
        num_hidden: int,
        activation: Any = "tanh",
        prefix: str = "rnn_",
        params: RNNParams | None = None,
    ) -> None:
        super().__init__(num_hidden, prefix, params)
        self._activation = activation

    def __call__(self, inputs: Any, states: Any) -> Result:
        name = self._next_step_name()
        i2h, h2h = self._projections(inputs, states[0], name)
        hidden = plain_step(symbol, i2h, h2h, name, self._activation)
        return hidden, [hidden]


class LSTMCell(_DenseCell):
    """Its states are the output and the memory. The forget gate's bias starts at `forget_bias`."""

    _mode = "lstm"

    def __init__(
        self,
        num_hidden: int,
        prefix: str = "lstm_",
        params: RNNParams | None = None,
        forget_bias: float = 1.0,
    ) -> None:
        super().__init__(num_hidden, prefix, params, LSTMBias(forget_bias))

    def __call__(self, inputs: Any, states: Any) -> Result:
        name = self._next_step_name()
        i2h, h2h = self._projections(inputs, states[0], name)
        hidden, memory = lstm_step(symbol, i2h, h2h, states[1], name)
        return hidden, [hidden, memory]


class GRUCell(_DenseCell):
    """A gated recurrent unit, in the form that the `RNN` operator computes."""

    _mode = "gru"

    def __init__(
        self, num_hidden: int, prefix: str = "gru_", params: RNNParams | None = None
    ) -> None:
        super().__init__(num_hidden, prefix, params)

    def __call__(self, inputs: Any, states: Any) -> Result:
        name = self._next_step_name()
        i2h, h2h = self._projections(inputs, states[0], f"{name}_")
        hidden = gru_step(symbol, i2h, h2h, states[0], name, inner_name=f"{name}_")
        return hidden, [hidden]
