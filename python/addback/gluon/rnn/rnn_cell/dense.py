"""Cells whose projections are matrix products."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from addback._support.recurrent.gates import gru_step, lstm_step, plain_step
from addback.core.types import Shape
from addback.gluon.parameter import ParameterDict
from addback.gluon.rnn.rnn_cell.base import HybridRecurrentCell, Result


class GatedCell(HybridRecurrentCell):
    """Projects its input (i2h) and its first state (h2h) to the values of its gates."""

    _num_gates = 1

    def _add_parameters(self, **wanted: tuple[Shape, Any]) -> None:
        """Each is a shape and an initializer."""
        for name, (shape, init) in wanted.items():
            parameter = self.params.get(name, shape=shape, init=init, allow_deferred_init=True)
            setattr(self, name, parameter)

    def _mapping(self) -> str:
        rows, inputs, *_ = self._reg_params["i2h_weight"].shape
        return f"{inputs or None} -> {rows}"

    def _step_name(self) -> str:
        return f"t{self._counter}_"

    def _applying(self, F: Any, activation: Any) -> Callable[..., Any]:
        return partial(self._get_activation, F, activation=activation)


class DenseCell(GatedCell):
    def __init__(
        self, hidden_size: int, input_size: int, prefix: str | None, params: ParameterDict | None
    ) -> None:
        super().__init__(prefix=prefix, params=params)
        self._hidden_size, self._input_size = hidden_size, input_size

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._mapping()})"

    def state_info(self, batch_size: int = 0) -> list[Any]:
        return [{"shape": (batch_size, size), "__layout__": "NC"} for size in self._state_sizes()]

    def _state_sizes(self) -> list[int]:
        return [self._hidden_size]

    def _add_weights(self, i2h_init: Any, h2h_init: Any) -> None:
        rows = self._num_gates * self._hidden_size
        self._add_parameters(
            i2h_weight=((rows, self._input_size), i2h_init),
            h2h_weight=((rows, self._state_sizes()[0]), h2h_init),
        )

    def _add_biases(self, i2h_init: Any, h2h_init: Any) -> None:
        shape = (self._num_gates * self._hidden_size,)
        self._add_parameters(i2h_bias=(shape, i2h_init), h2h_bias=(shape, h2h_init))

    def _project(self, F: Any, source: str, x: Any, weight: Any, bias: Any) -> Any:
        rows = self._num_gates * self._hidden_size
        return F.FullyConnected(x, weight, bias, num_hidden=rows, name=self._step_name() + source)


class RNNCell(DenseCell):
    """h = activation(W_i @ x + b_i + W_h @ h + b_h)"""

    def __init__(
        self,
        hidden_size: int,
        activation: Any = "tanh",
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        input_size: int = 0,
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(hidden_size, input_size, prefix, params)
        self._activation = activation
        self._add_weights(i2h_weight_initializer, h2h_weight_initializer)
        self._add_biases(i2h_bias_initializer, h2h_bias_initializer)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._mapping()}, {self._activation})"

    def _alias(self) -> str:
        return "rnn"

    def hybrid_forward(
        self,
        F: Any,
        inputs: Any,
        states: Any,
        i2h_weight: Any,
        h2h_weight: Any,
        i2h_bias: Any,
        h2h_bias: Any,
    ) -> Result:
        i2h = self._project(F, "i2h", inputs, i2h_weight, i2h_bias)
        h2h = self._project(F, "h2h", states[0], h2h_weight, h2h_bias)
        activation = self._applying(F, self._activation)
        hidden = plain_step(F, i2h, h2h, self._step_name(), activation, names_all=True)
        return hidden, [hidden]


class LSTMCell(DenseCell):
    """i, f, g, o = W_i @ x + b_i + W_h @ h + b_h

    c = gate(f) * c + gate(i) * activation(g), and h = gate(o) * activation(c), where `gate` is
    `recurrent_activation`. The states are h and c.
    """

    _num_gates = 4

    def __init__(
        self,
        hidden_size: int,
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        input_size: int = 0,
        prefix: str | None = None,
        params: ParameterDict | None = None,
        activation: Any = "tanh",
        recurrent_activation: Any = "sigmoid",
    ) -> None:
        super().__init__(hidden_size, input_size, prefix, params)
        self._add_weights(i2h_weight_initializer, h2h_weight_initializer)
        self._add_biases(i2h_bias_initializer, h2h_bias_initializer)
        self._activation, self._recurrent_activation = activation, recurrent_activation

    def _alias(self) -> str:
        return "lstm"

    def _state_sizes(self) -> list[int]:
        return [self._hidden_size] * 2

    def hybrid_forward(
        self,
        F: Any,
        inputs: Any,
        states: Any,
        i2h_weight: Any,
        h2h_weight: Any,
        i2h_bias: Any,
        h2h_bias: Any,
    ) -> Result:
        i2h = self._project(F, "i2h", inputs, i2h_weight, i2h_bias)
        h2h = self._project(F, "h2h", states[0], h2h_weight, h2h_bias)
        inner = self._applying(F, self._activation)
        gate = self._applying(F, self._recurrent_activation)
        name = self._step_name()
        hidden, memory = lstm_step(F, i2h, h2h, states[1], name, inner, gate, names_all=True)
        return hidden, [hidden, memory]


class GRUCell(DenseCell):
    """With u = W_i @ x + b_i and v = W_h @ h + b_h, each split into r, z and n:

    r, z = sigmoid(u + v), n = tanh(u_n + r * v_n), and h = (1 - z) * n + z * h
    """

    _num_gates = 3

    def __init__(
        self,
        hidden_size: int,
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        input_size: int = 0,
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(hidden_size, input_size, prefix, params)
        self._add_weights(i2h_weight_initializer, h2h_weight_initializer)
        self._add_biases(i2h_bias_initializer, h2h_bias_initializer)

    def _alias(self) -> str:
        return "gru"

    def hybrid_forward(
        self,
        F: Any,
        inputs: Any,
        states: Any,
        i2h_weight: Any,
        h2h_weight: Any,
        i2h_bias: Any,
        h2h_bias: Any,
    ) -> Result:
        i2h = self._project(F, "i2h", inputs, i2h_weight, i2h_bias)
        h2h = self._project(F, "h2h", states[0], h2h_weight, h2h_bias)
        hidden = gru_step(F, i2h, h2h, states[0], self._step_name(), names_all=True)
        return hidden, [hidden]
