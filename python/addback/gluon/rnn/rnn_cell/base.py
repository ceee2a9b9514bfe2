"""What all cells have: start states, and `unroll`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from addback import ndarray
from addback._support.recurrent.gates import activate
from addback.core.errors import BadAssumption
from addback.gluon.block import Block, HybridBlock
from addback.gluon.nn import LeakyReLU
from addback.gluon.parameter import ParameterDict
from addback.gluon.rnn.rnn_cell.unrolling import (
    _format_sequence,
    _get_begin_state,
    _mask_sequence_variable_length,
)
from addback.ndarray.kinds import in_mode

Result = tuple[Any, Any]  # the output or outputs, and a list of states


class RecurrentCell(Block):
    """`cell(inputs, states)` takes one step, and returns the output and the next states.

    A subclass defines `state_info` and `forward`.
    """

    _bidirectional = False  # else it reads whole sequences, and cannot take one step
    _remembers = False  # whether a step leaves something for the next, besides the states

    def __init__(self, prefix: str | None = None, params: ParameterDict | None = None) -> None:
        super().__init__(prefix=prefix, params=params)
        self._modified = False
        self.reset()

    def reset(self) -> None:
        """Start a new sequence. `unroll` does that itself."""
        self._init_counter = self._counter = -1
        for child in self._children.values():
            if isinstance(child, RecurrentCell):
                child.reset()

    def state_info(self, batch_size: int = 0) -> list[Any]:
        """The "shape" and "__layout__" of each state."""
        raise NotImplementedError(f"{type(self).__name__} must define state_info")

    def begin_state(
        self, batch_size: int = 0, func: Callable[..., Any] = ndarray.zeros, **kwargs: Any
    ) -> list[Any]:
        """The states for the first step, each made by `func(shape=..., name=..., **kwargs)`."""
        self._check_unmodified()
        states = []
        for info in self.state_info(batch_size):
            self._init_counter += 1
            name = f"{self._prefix}begin_state_{self._init_counter}"
            states.append(in_mode(func(name=name, **{**(info or {}), **kwargs})))
        return states

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Any = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
        valid_length: Any = None,
    ) -> Result:
        """Take `length` steps, over a list of inputs or over one array in `layout`.

        The outputs are one array for `merge_outputs=True`, a list for False, and for None whichever
        is at hand. With `valid_length`, a sample's outputs are 0 from its length on, and its
        states are those of its last step.
        """
        self.reset()
        steps, axis, F, batch_size = _format_sequence(length, inputs, layout, False)
        states = _get_begin_state(self, F, begin_state, steps, batch_size)
        outputs, history = [], []
        for step in steps:
            output, states = self(step, states)
            outputs.append(output)
            if valid_length is not None:
                history.append(states)
        if valid_length is not None:
            states = [
                F.SequenceLast(F.stack(*each, axis=0), valid_length, use_sequence_length=True)
                for each in zip(*history)
            ]
            outputs = _mask_sequence_variable_length(F, outputs, length, valid_length, axis, True)
        return _format_sequence(length, outputs, layout, merge_outputs)[0], states

    def forward(self, inputs: Any, states: Any) -> Any:
        self._counter += 1
        return super().forward(inputs, states)

    def _get_activation(self, F: Any, inputs: Any, activation: Any, **kwargs: Any) -> Any:
        """`activation` is an `act_type`, a block or a function. `kwargs` name the node."""
        if activation in ("tanh", "relu", "sigmoid", "softsign"):
            return getattr(F, activation)(inputs, **kwargs)
        if isinstance(activation, LeakyReLU):
            return F.LeakyReLU(inputs, act_type="leaky", slope=activation._alpha, **kwargs)
        if isinstance(activation, Block):
            return activation(inputs)
        return activate(F, inputs, activation, **kwargs)

    def _check_unmodified(self) -> None:
        if self._modified:
            raise BadAssumption(
                f"{self.name} is wrapped in a modifier, such as ZoneoutCell; use that cell instead"
            )


class HybridRecurrentCell(RecurrentCell, HybridBlock):
    """A cell that can be hybridized. A subclass defines `state_info` and `hybrid_forward`."""

    def hybridize(self, active: bool = True, *args: Any, **kwargs: Any) -> None:
        super().hybridize(active, *args, **kwargs)
        # A graph of one step would forget a mask or an output between its calls.
        blocks: list[Block] = []
        self.apply(blocks.append)
        if any(isinstance(block, RecurrentCell) and block._remembers for block in blocks):
            self._active = False
