"""Variational dropout, the projected LSTM, and unrolling as a loop."""

from __future__ import annotations

from typing import Any

from addback._support.recurrent.gates import lstm_step
from addback._support.recurrent.sequences import time_axis, time_moved
from addback.core.missing import explain_missing
from addback.gluon.parameter import ParameterDict
from addback.gluon.rnn.rnn_cell.base import RecurrentCell, Result
from addback.gluon.rnn.rnn_cell.dense import DenseCell
from addback.gluon.rnn.rnn_cell.modifiers import ModifierCell, check_takes_steps
from addback.gluon.rnn.rnn_cell.unrolling import _format_sequence, _get_begin_state, namespace_of

__all__ = ["LSTMPCell", "VariationalDropoutCell", "dynamic_unroll"]


class VariationalDropoutCell(ModifierCell):
    """Dropout of the inputs, the first state and the outputs, each with one mask for all steps.

    `unroll` draws new masks. Between sequences that you step through yourself, call `reset`.
    """

    _remembers = True

    def __init__(
        self,
        base_cell: RecurrentCell,
        drop_inputs: float = 0.0,
        drop_states: float = 0.0,
        drop_outputs: float = 0.0,
    ) -> None:
        if drop_states:
            check_takes_steps(base_cell, "drop_states")
        super().__init__(base_cell)
        self.drop_inputs, self.drop_states = drop_inputs, drop_states
        self.drop_outputs = drop_outputs

    def __repr__(self) -> str:
        return f"{type(self).__name__}(p_out = {self.drop_outputs}, p_state = {self.drop_states})"

    def _alias(self) -> str:
        return "vardrop"

    def reset(self) -> None:
        super().reset()
        self.drop_inputs_mask: Any = None
        self.drop_states_mask: Any = None
        self.drop_outputs_mask: Any = None

    def hybrid_forward(self, F: Any, inputs: Any, states: Any) -> Result:
        if self.drop_states:
            self.drop_states_mask = _mask(F, self.drop_states_mask, states[0], self.drop_states)
            states = [states[0] * self.drop_states_mask, *states[1:]]
        if self.drop_inputs:
            self.drop_inputs_mask = _mask(F, self.drop_inputs_mask, inputs, self.drop_inputs)
            inputs = inputs * self.drop_inputs_mask
        output, states = self.base_cell(inputs, states)
        if self.drop_outputs:
            self.drop_outputs_mask = _mask(F, self.drop_outputs_mask, output, self.drop_outputs)
            output = output * self.drop_outputs_mask
        return output, states

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Any = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
        valid_length: Any = None,
    ) -> Result:
        if self.drop_states:
            return super().unroll(length, inputs, begin_state, layout, merge_outputs, valid_length)
        # Whole sequences, so that the base cell need not take single steps.
        self.reset()
        inputs, axis, F, batch_size = _format_sequence(length, inputs, layout, True)
        states = _get_begin_state(self, F, begin_state, inputs, batch_size)
        inputs = _dropped(F, inputs, self.drop_inputs, axis)
        outputs, states = self.base_cell.unroll(length, inputs, states, layout, True, valid_length)
        outputs = _dropped(F, outputs, self.drop_outputs, axis)
        return _format_sequence(length, outputs, layout, merge_outputs)[0], states


class LSTMPCell(DenseCell):
    """An `LSTMCell` whose h is projected: r = W_r @ h. The output is r, and the states r and c."""

    _num_gates = 4

    def __init__(
        self,
        hidden_size: int,
        projection_size: int,
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        h2r_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        input_size: int = 0,
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(hidden_size, input_size, prefix, params)
        self._projection_size = projection_size
        self._add_weights(i2h_weight_initializer, h2h_weight_initializer)
        self._add_parameters(h2r_weight=((projection_size, hidden_size), h2r_weight_initializer))
        self._add_biases(i2h_bias_initializer, h2h_bias_initializer)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._mapping()} -> {self._projection_size})"

    def _alias(self) -> str:
        return "lstmp"

    def _state_sizes(self) -> list[int]:
        return [self._projection_size, self._hidden_size]

    def hybrid_forward(
        self,
        F: Any,
        inputs: Any,
        states: Any,
        i2h_weight: Any,
        h2h_weight: Any,
        h2r_weight: Any,
        i2h_bias: Any,
        h2h_bias: Any,
    ) -> Result:
        i2h = self._project(F, "i2h", inputs, i2h_weight, i2h_bias)
        h2h = self._project(F, "h2h", states[0], h2h_weight, h2h_bias)
        name, size = self._step_name(), self._projection_size
        hidden, memory = lstm_step(F, i2h, h2h, states[1], name, result="hidden")
        out = F.FullyConnected(hidden, h2r_weight, num_hidden=size, no_bias=True, name=f"{name}out")
        return out, [out, memory]


def dynamic_unroll(
    cell: RecurrentCell,
    inputs: Any,
    begin_state: Any,
    drop_inputs: float = 0,
    drop_outputs: float = 0,
    layout: str = "TNC",
    valid_length: Any = None,
) -> Result:
    """`cell.unroll` over one array, as a `foreach` loop, so that a graph suits any length.

    The dropout of inputs and of outputs has one mask for all steps.
    """
    F, axis = namespace_of(inputs), time_axis(layout)
    inputs = _dropped(F, time_moved(F, inputs, axis, 0), drop_inputs, 0)

    def step_while_valid(x: Any, carried: Any) -> Result:
        *states, remaining = carried
        output, following = cell(x, states)
        is_valid = remaining > 0
        kept = [F.where(is_valid, new, old) for new, old in zip(following, states)]
        return output, [*kept, remaining - is_valid]

    if valid_length is None:
        outputs, states = F.contrib.foreach(cell, inputs, begin_state)
    else:
        carried = [*begin_state, F.stop_gradient(valid_length)]
        outputs, (*states, _) = F.contrib.foreach(step_while_valid, inputs, carried)
        outputs = F.SequenceMask(outputs, valid_length, use_sequence_length=True)
    return time_moved(F, _dropped(F, outputs, drop_outputs, 0), 0, axis), states


def _mask(F: Any, drawn: Any, like: Any, rate: float) -> Any:
    return F.Dropout(F.ones_like(like), p=rate) if drawn is None else drawn


def _dropped(F: Any, sequence: Any, rate: float, axis: int) -> Any:
    """With the same mask along `axis`."""
    return F.Dropout(sequence, p=rate, axes=(axis,)) if rate else sequence


explain_missing(globals())
