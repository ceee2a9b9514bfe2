"""`FusedRNNCell`: all layers and steps in one `RNN` operator."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from addback import ndarray, symbol
from addback._formats.parameter_files import Params
from addback._support.recurrent.packing import Packing
from addback._support.recurrent.sequences import as_merged, in_form, time_axis, time_moved
from addback.core.errors import BadAssumption, BadValue
from addback.initializer import FusedRNN
from addback.ndarray.array import NDArray
from addback.rnn.rnn_cell.base import BaseRNNCell, Result, RNNParams, taken
from addback.rnn.rnn_cell.composite import BidirectionalCell, SequentialRNNCell
from addback.rnn.rnn_cell.dense import GRUCell, LSTMCell, RNNCell
from addback.rnn.rnn_cell.modifiers import DropoutCell


class FusedRNNCell(BaseRNNCell):
    """`mode` is "lstm", "gru", "rnn_tanh" or "rnn_relu". `dropout` acts between the layers.

    It only unrolls, and gives the last states only with `get_next_state`.
    """

    def __init__(
        self,
        num_hidden: int,
        num_layers: int = 1,
        mode: str = "lstm",
        bidirectional: bool = False,
        dropout: float = 0.0,
        get_next_state: bool = False,
        forget_bias: float = 1.0,
        prefix: str | None = None,
        params: RNNParams | None = None,
    ) -> None:
        super().__init__(f"{mode}_" if prefix is None else prefix, params)
        self._packing = Packing(mode, num_hidden, num_layers, bidirectional)
        self._num_hidden, self._num_layers = num_hidden, num_layers
        self._mode: Any = mode
        self._bidirectional, self._dropout = bidirectional, dropout
        self._get_next_state, self._forget_bias = get_next_state, forget_bias
        init = FusedRNN(None, num_hidden, num_layers, mode, bidirectional, forget_bias)
        self._parameter = self.params.get("parameters", init=init)

    @property
    def state_info(self) -> list[dict[str, Any]]:
        shape = self._num_layers * len(self._packing.directions), 0, self._num_hidden
        return [{"shape": shape, "__layout__": "LNC"} for _ in range(1 + (self._mode == "lstm"))]

    @property
    def _gate_names(self) -> Sequence[str]:
        return self._packing.gates

    def unpack_weights(self, args: Mapping[str, NDArray]) -> Params:
        result, start = dict(args), 0
        flat = taken(result, str(self._parameter.name))
        for name, shape in self._packing.pieces(self._packing.input_size(flat.size)):
            stop = start + math.prod(shape)
            result[self._prefix + name], start = flat[start:stop].reshape(shape).copy(), stop
        return result

    def pack_weights(self, args: Mapping[str, NDArray]) -> Params:
        result, parts = dict(args), []
        first = taken(dict(args), f"{self._prefix}l0_i2h{self._gate_names[0]}_weight")
        for name, shape in self._packing.pieces(first.shape[-1]):
            part = taken(result, self._prefix + name)
            if part.shape != shape:
                raise BadValue(f"{self._prefix}{name} has shape {part.shape}, expected {shape}")
            parts.append(part.reshape(-1))
        return result | {str(self._parameter.name): ndarray.concat(*parts, dim=0)}

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Any = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
    ) -> Result:
        self.reset()
        if (axis := time_axis(layout)) > 1:
            raise BadAssumption(f"layout is {layout!r}, expected 'NTC' or 'TNC'")
        data = time_moved(symbol, as_merged(symbol, inputs, length, axis), axis, 0)
        states = self.begin_state() if begin_state is None else begin_state
        layer = symbol.RNN(
            data,
            self._parameter,
            states[0],
            states[1] if self._mode == "lstm" else None,
            state_size=self._num_hidden,
            num_layers=self._num_layers,
            bidirectional=self._bidirectional,
            p=self._dropout,
            state_outputs=self._get_next_state,
            mode=self._mode,
            name=f"{self._prefix}rnn",
        )
        outputs, *last = layer
        for state in last:
            state._set_attr(__layout__="LNC")
        outputs = time_moved(symbol, outputs, axis, 0)
        return in_form(symbol, outputs, length, axis, merge_outputs), last

    def unfuse(self) -> SequentialRNNCell:
        """The same network in cells that can step, with the same unpacked weights."""
        stack, prefix = SequentialRNNCell(), self._prefix
        for layer in range(self._num_layers):
            if layer and self._dropout > 0:
                stack.add(DropoutCell(self._dropout, f"{prefix}_dropout{layer - 1}_"))
            cell = self._single(f"{prefix}l{layer}_")
            if self._bidirectional:
                reverse = self._single(f"{prefix}r{layer}_")
                cell = BidirectionalCell(cell, reverse, output_prefix=f"{prefix}bi_l{layer}_")
            stack.add(cell)
        return stack

    def _single(self, prefix: str) -> BaseRNNCell:
        if self._mode == "lstm":
            return LSTMCell(self._num_hidden, prefix, forget_bias=self._forget_bias)
        if self._mode == "gru":
            return GRUCell(self._num_hidden, prefix)
        return RNNCell(self._num_hidden, self._mode.removeprefix("rnn_"), prefix)
