"""Cells whose projections are convolutions, and whose states are feature maps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback._support.recurrent.gates import gru_step, lstm_step, plain_step
from addback.core.errors import BadAssumption
from addback.core.missing import explain_missing
from addback.gluon.parameter import ParameterDict
from addback.gluon.rnn.rnn_cell.base import Result
from addback.gluon.rnn.rnn_cell.dense import GatedCell

__all__ = [
    "Conv1DGRUCell",
    "Conv1DLSTMCell",
    "Conv1DRNNCell",
    "Conv2DGRUCell",
    "Conv2DLSTMCell",
    "Conv2DRNNCell",
    "Conv3DGRUCell",
    "Conv3DLSTMCell",
    "Conv3DRNNCell",
]

Sizes = int | Sequence[int]


class _BaseConvRNNCell(GatedCell):
    """`input_shape` is that of one sample at one step, in the order of `conv_layout`.

    The states have the size that the convolution of the input gives, and `h2h_kernel` is odd.
    """

    _positions = ""  # the letters of the spatial axes
    _num_states = 1

    def __init__(
        self,
        input_shape: Sequence[int],
        hidden_channels: int,
        i2h_kernel: Sizes,
        h2h_kernel: Sizes,
        i2h_pad: Sizes = 0,
        i2h_dilate: Sizes = 1,
        h2h_dilate: Sizes = 1,
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        conv_layout: str | None = None,
        activation: Any = "tanh",
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix=prefix, params=params)
        layouts = f"NC{self._positions}", f"N{self._positions}C"
        self._conv_layout = conv_layout or layouts[0]
        if self._conv_layout not in layouts:
            raise BadAssumption(f"conv_layout is {conv_layout!r}, expected one of {layouts}")
        if len(input_shape) != len(self._positions) + 1:
            raise BadAssumption(f"input_shape is {input_shape}, expected {self._conv_layout[1:]}")
        self._hidden_channels, self._activation = hidden_channels, activation
        self._channel_axis = self._conv_layout.index("C")
        i2h = self._per_axis(kernel=i2h_kernel, dilate=i2h_dilate, pad=i2h_pad)
        h2h = self._per_axis(kernel=h2h_kernel, dilate=h2h_dilate)
        if any(size % 2 == 0 for size in h2h["kernel"]):
            raise BadAssumption(f"h2h_kernel is {h2h_kernel}; only odd sizes keep a state's shape")
        h2h["pad"] = tuple(step * (size // 2) for size, step in zip(h2h["kernel"], h2h["dilate"]))
        self._windows = {"i2h": i2h, "h2h": h2h}

        extent = list(input_shape)
        channels, rows = extent.pop(self._channel_axis - 1), hidden_channels * self._num_gates
        extent = [
            size and size + 2 * pad - step * (kernel - 1)  # 0 stays unknown
            for size, kernel, step, pad in zip(extent, i2h["kernel"], i2h["dilate"], i2h["pad"])
        ]
        self._state_shape = self._laid_out(hidden_channels, extent)
        self._add_parameters(
            i2h_weight=((rows, *self._laid_out(channels, i2h["kernel"])), i2h_weight_initializer),
            h2h_weight=(
                (rows, *self._laid_out(hidden_channels, h2h["kernel"])),
                h2h_weight_initializer,
            ),
            i2h_bias=((rows,), i2h_bias_initializer),
            h2h_bias=((rows,), h2h_bias_initializer),
        )

    def __repr__(self) -> str:
        shape = self._reg_params["i2h_weight"].shape
        mapping = f"{shape[self._channel_axis] or None} -> {shape[0]}"
        return f"{type(self).__name__}({mapping}, {self._activation}, {self._conv_layout})"

    def state_info(self, batch_size: int = 0) -> list[Any]:
        shape = batch_size, *self._state_shape
        return [{"shape": shape, "__layout__": self._conv_layout} for _ in range(self._num_states)]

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
        i2h = self._convolve(F, "i2h", inputs, i2h_weight, i2h_bias)
        h2h = self._convolve(F, "h2h", states[0], h2h_weight, h2h_bias)
        states = self._next_states(F, i2h, h2h, states, self._applying(F, self._activation))
        return states[0], states

    def _next_states(self, F: Any, i2h: Any, h2h: Any, states: Any, activation: Any) -> list[Any]:
        raise NotImplementedError

    def _convolve(self, F: Any, source: str, x: Any, weight: Any, bias: Any) -> Any:
        return F.Convolution(
            x,
            weight,
            bias,
            num_filter=self._hidden_channels * self._num_gates,
            stride=(1,) * len(self._positions),
            layout=self._conv_layout,
            name=self._step_name() + source,
            **self._windows[source],
        )

    def _per_axis(self, **given: Sizes) -> dict[str, tuple[int, ...]]:
        count, found = len(self._positions), {}
        for name, sizes in given.items():
            found[name] = tuple(sizes) if isinstance(sizes, Sequence) else (sizes,) * count
            if len(found[name]) != count:
                raise BadAssumption(f"a {name} is {sizes}, expected one number or {count}")
        return found

    def _laid_out(self, channels: int, extent: Sequence[int]) -> tuple[int, ...]:
        return (channels, *extent) if self._channel_axis == 1 else (*extent, channels)


class _ConvRNNCell(_BaseConvRNNCell):
    def _alias(self) -> str:
        return "conv_rnn"

    def _next_states(self, F: Any, i2h: Any, h2h: Any, states: Any, activation: Any) -> list[Any]:
        return [plain_step(F, i2h, h2h, self._step_name(), activation)]


class _ConvLSTMCell(_BaseConvRNNCell):
    _num_gates, _num_states = 4, 2

    def _alias(self) -> str:
        return "conv_lstm"

    def _next_states(self, F: Any, i2h: Any, h2h: Any, states: Any, activation: Any) -> list[Any]:
        name, axis = self._step_name(), self._channel_axis
        return list(lstm_step(F, i2h, h2h, states[1], name, activation, axis=axis))


class _ConvGRUCell(_BaseConvRNNCell):
    _num_gates = 3

    def _alias(self) -> str:
        return "conv_gru"

    def _next_states(self, F: Any, i2h: Any, h2h: Any, states: Any, activation: Any) -> list[Any]:
        return [gru_step(F, i2h, h2h, states[0], self._step_name(), activation, self._channel_axis)]


class Conv1DRNNCell(_ConvRNNCell):
    """`RNNCell` with convolutions, in the layout "NCW" or "NWC"."""

    _positions = "W"


class Conv2DRNNCell(_ConvRNNCell):
    """`RNNCell` with convolutions, in the layout "NCHW" or "NHWC"."""

    _positions = "HW"


class Conv3DRNNCell(_ConvRNNCell):
    """`RNNCell` with convolutions, in the layout "NCDHW" or "NDHWC"."""

    _positions = "DHW"


class Conv1DLSTMCell(_ConvLSTMCell):
    """`LSTMCell` with convolutions, in the layout "NCW" or "NWC"."""

    _positions = "W"


class Conv2DLSTMCell(_ConvLSTMCell):
    """`LSTMCell` with convolutions, in the layout "NCHW" or "NHWC"."""

    _positions = "HW"


class Conv3DLSTMCell(_ConvLSTMCell):
    """`LSTMCell` with convolutions, in the layout "NCDHW" or "NDHWC"."""

    _positions = "DHW"


class Conv1DGRUCell(_ConvGRUCell):
    """`GRUCell` with convolutions, in the layout "NCW" or "NWC"."""

    _positions = "W"


class Conv2DGRUCell(_ConvGRUCell):
    """`GRUCell` with convolutions, in the layout "NCHW" or "NHWC"."""

    _positions = "HW"


class Conv3DGRUCell(_ConvGRUCell):
    """`GRUCell` with convolutions, in the layout "NCDHW" or "NDHWC"."""

    _positions = "DHW"


explain_missing(globals())
