"""Cells that are made of cells: one above the other, or one for each direction."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from addback._support.recurrent.sequences import is_merged
from addback.core.errors import BadAssumption
from addback.gluon.rnn.rnn_cell.base import HybridRecurrentCell, RecurrentCell, Result
from addback.gluon.rnn.rnn_cell.unrolling import (
    _cells_begin_state,
    _cells_state_info,
    _format_sequence,
    _get_begin_state,
    _reverse_sequences,
)
from addback.gluon.utils.text import _indent


class _Composite(RecurrentCell):
    """Its states are those of its children, in one list."""

    def state_info(self, batch_size: int = 0) -> list[Any]:
        return _cells_state_info(self._children.values(), batch_size)

    def begin_state(
        self, batch_size: int = 0, func: Callable[..., Any] | None = None, **kwargs: Any
    ) -> list[Any]:
        self._check_unmodified()
        chosen = {} if func is None else {"func": func}  # else each cell has its own default
        cells = self._children.values()
        return _cells_begin_state(cells, batch_size=batch_size, **chosen, **kwargs)

    def _with_states(self, states: Any) -> Iterator[tuple[Any, Any]]:
        """Each child with its share."""
        start = 0
        for cell in self._children.values():
            end = start + len(cell.state_info())
            if end > len(states):
                count = len(self.state_info())
                raise BadAssumption(f"{type(self).__name__} has {count} states, got {len(states)}")
            yield cell, states[start:end]
            start = end


class _Stack(_Composite):
    def __repr__(self) -> str:
        lines = (f"({key}): {_indent(repr(cell), 2)}" for key, cell in self._children.items())
        return "\n".join([f"{type(self).__name__}(", *lines, ")"])

    def __getitem__(self, i: int) -> Any:
        return list(self._children.values())[i]

    def __len__(self) -> int:
        return len(self._children)

    def add(self, cell: RecurrentCell) -> None:
        """Put a cell on top: its input is the output of the one before."""
        self.register_child(cell)
        self._bidirectional |= cell._bidirectional

    def __call__(self, inputs: Any, states: Any) -> Result:
        if self._bidirectional:
            raise BadAssumption("a stack with a BidirectionalCell cannot take one step; use unroll")
        self._counter += 1
        following = []
        for cell, own in self._with_states(states):
            inputs, own = cell(inputs, own)
            following += own
        return inputs, following

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Any = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
        valid_length: Any = None,
    ) -> Result:
        self.reset()
        inputs, _, F, batch_size = _format_sequence(length, inputs, layout, None)
        first, last = _get_begin_state(self, F, begin_state, inputs, batch_size), []
        for number, (cell, own) in enumerate(self._with_states(first), 1):
            inputs, own = cell.unroll(
                length,
                inputs=inputs,
                begin_state=own,
                layout=layout,
                merge_outputs=merge_outputs if number == len(self) else None,
                valid_length=valid_length,
            )
            last += own
        return inputs, last


class SequentialRNNCell(_Stack):
    """A stack of cells, which `add` builds."""


class HybridSequentialRNNCell(_Stack, HybridRecurrentCell):
    """A stack of hybrid cells, which `add` builds. It can be part of a `HybridBlock`."""

    def hybrid_forward(self, F: Any, inputs: Any, states: Any) -> Result:
        return self(inputs, states)


class BidirectionalCell(_Composite, HybridRecurrentCell):
    """Unrolls `l_cell` forward and `r_cell` backward, and joins their outputs for each step."""

    _bidirectional = True

    def __init__(
        self, l_cell: RecurrentCell, r_cell: RecurrentCell, output_prefix: str = "bi_"
    ) -> None:
        super().__init__(prefix="")
        self.register_child(l_cell, "l_cell")
        self.register_child(r_cell, "r_cell")
        self._output_prefix = output_prefix

    def __repr__(self) -> str:
        forward, backward = self._children.values()
        return f"{type(self).__name__}(forward={forward}, backward={backward})"

    def __call__(self, inputs: Any, states: Any) -> Result:
        raise NotImplementedError("a BidirectionalCell cannot take one step; use unroll")

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Any = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
        valid_length: Any = None,
    ) -> Result:
        self.reset()
        steps, _, F, batch_size = _format_sequence(length, inputs, layout, False)
        turned = _reverse_sequences(steps, length, valid_length)
        first = _get_begin_state(self, F, begin_state, steps, batch_size)
        (l_cell, l_first), (r_cell, r_first) = self._with_states(first)
        left, l_last = l_cell.unroll(length, steps, l_first, layout, merge_outputs, valid_length)
        right, r_last = r_cell.unroll(length, turned, r_first, layout, False, valid_length)
        right = _reverse_sequences(right, length, valid_length)
        if is_merged(left):
            right = _format_sequence(length, right, layout, True)[0]
            outputs = F.concat(left, right, dim=2, name=f"{self._output_prefix}out")
        else:
            outputs = [
                F.concat(*pair, dim=1, name=f"{self._output_prefix}t{step}")
                for step, pair in enumerate(zip(left, right))
            ]
        return outputs, [*l_last, *r_last]
