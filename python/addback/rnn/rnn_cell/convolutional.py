"""Cells whose projections are convolutions, and whose states are feature maps."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from addback import symbol
from addback._support.recurrent.gates import gru_step, lstm_step, plain_step
from addback._support.recurrent.packing import GATES
from addback.core.errors import BadAssumption
from addback.rnn.rnn_cell.base import BaseRNNCell, Result, RNNParams

_LEAKY = partial(symbol.LeakyReLU, act_type="leaky", slope=0.2)


class BaseConvRNNCell(BaseRNNCell):
    """`input_shape` is that of one step, with its batch axis. `num_hidden` counts channels."""

    _default_prefix = ""
    _mode = "rnn_tanh"

    def __init__(
        self,
        input_shape: Sequence[int],
        num_hidden: int,
        h2h_kernel: Sequence[int] = (3, 3),
        h2h_dilate: Sequence[int] = (1, 1),
        i2h_kernel: Sequence[int] = (3, 3),
        i2h_stride: Sequence[int] = (1, 1),
        i2h_pad: Sequence[int] = (1, 1),
        i2h_dilate: Sequence[int] = (1, 1),
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        activation: Any = _LEAKY,
        prefix: str | None = None,
        params: RNNParams | None = None,
        conv_layout: str = "NCHW",
    ) -> None:
        super().__init__(self._default_prefix if prefix is None else prefix, params)
        if any(size % 2 == 0 for size in h2h_kernel):
            raise BadAssumption(
                f"h2h_kernel is {h2h_kernel}; only odd sizes keep the state's shape"
            )
        self._num_hidden, self._activation, self._conv_layout = num_hidden, activation, conv_layout
        self._channel_axis = conv_layout.find("C")
        same = tuple(step * (size // 2) for size, step in zip(h2h_kernel, h2h_dilate))
        self._i2h = partial(
            symbol.Convolution,
            kernel=i2h_kernel,
            stride=i2h_stride,
            pad=i2h_pad,
            dilate=i2h_dilate,
            layout=conv_layout,
        )
        self._h2h = partial(
            symbol.Convolution,
            kernel=h2h_kernel,
            stride=(1,) * len(same),
            pad=same,
            dilate=h2h_dilate,
            layout=conv_layout,
        )
        # Unnamed as in MXNet, so that the user's own unnamed convolutions get the same numbers.
        trial = self._i2h(symbol.var("data"), num_filter=num_hidden)
        shapes: Any = trial.infer_shape(data=tuple(input_shape))
        self._state_shape = (0, *shapes[1][0][1:])
        self._iW = self.params.get("i2h_weight", init=i2h_weight_initializer)
        self._hW = self.params.get("h2h_weight", init=h2h_weight_initializer)
        self._iB = self.params.get("i2h_bias", init=i2h_bias_initializer)
        self._hB = self.params.get("h2h_bias", init=h2h_bias_initializer)

    @property
    def state_info(self) -> list[dict[str, Any]]:
        count = 2 if self._mode == "lstm" else 1
        return [{"shape": self._state_shape, "__layout__": self._conv_layout} for _ in range(count)]

    @property
    def _gate_names(self) -> Sequence[str]:
        return GATES[self._mode]

    def _conv_forward(self, inputs: Any, states: Any, name: str) -> tuple[Any, Any]:
        filters = self._num_hidden * len(self._gate_names)
        return (
            self._i2h(inputs, self._iW, self._iB, num_filter=filters, name=f"{name}i2h"),
            self._h2h(states[0], self._hW, self._hB, num_filter=filters, name=f"{name}h2h"),
        )


class ConvRNNCell(BaseConvRNNCell):
    """`RNNCell` with convolutions."""

    _default_prefix = "ConvRNN_"

    def __call__(self, inputs: Any, states: Any) -> Result:
        name = self._next_step_name()
        i2h, h2h = self._conv_forward(inputs, states, name)
        hidden = plain_step(symbol, i2h, h2h, name, self._activation)
        return hidden, [hidden]


class ConvLSTMCell(BaseConvRNNCell):
    """`LSTMCell` with convolutions, and `activation` in place of tanh."""

    _default_prefix, _mode = "ConvLSTM_", "lstm"

    def __call__(self, inputs: Any, states: Any) -> Result:
        name = self._next_step_name()
        i2h, h2h = self._conv_forward(inputs, states, name)
        hidden, memory = lstm_step(
            symbol, i2h, h2h, states[1], name, self._activation, axis=self._channel_axis
        )
        return hidden, [hidden, memory]


class ConvGRUCell(BaseConvRNNCell):
    """`GRUCell` with convolutions, and `activation` in place of tanh."""

    _default_prefix, _mode = "ConvGRU_", "gru"

    def __call__(self, inputs: Any, states: Any) -> Result:
        name = self._next_step_name()
        i2h, h2h = self._conv_forward(inputs, states, name)
        hidden = gru_step(
            symbol, i2h, h2h, states[0], name, self._activation, self._channel_axis, f"{name}_"
        )
        return hidden, [hidden]
