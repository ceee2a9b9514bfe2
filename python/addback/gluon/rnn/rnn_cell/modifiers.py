"""Cells without weights of their own: dropout, and those that wrap another cell."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any

from addback import symbol
from addback._support.recurrent.gates import zoneout
from addback._support.recurrent.sequences import is_merged
from addback.core.errors import BadAssumption
from addback.gluon.parameter import ParameterDict
from addback.gluon.rnn.rnn_cell.base import HybridRecurrentCell, RecurrentCell, Result
from addback.gluon.rnn.rnn_cell.unrolling import _format_sequence, _mask_sequence_variable_length


class DropoutCell(HybridRecurrentCell):
    """Drops elements of its input with the probability `rate`, with one mask along `axes`."""

    def __init__(
        self,
        rate: float,
        axes: Sequence[int] = (),
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix, params)
        if not isinstance(rate, Real):
            raise BadAssumption(f"rate is {rate!r}, expected a number")
        self._rate: float = rate
        self._axes: Sequence[int] = axes

    def __repr__(self) -> str:
        return f"{type(self).__name__}(rate={self._rate}, axes={self._axes})"

    def _alias(self) -> str:
        return "dropout"

    def state_info(self, batch_size: int = 0) -> list[Any]:
        return []

    def hybrid_forward(self, F: Any, inputs: Any, states: Any) -> Result:
        if self._rate:
            inputs = F.Dropout(inputs, p=self._rate, axes=self._axes, name=f"t{self._counter}_fwd")
        return inputs, states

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
        inputs, axis, F, _ = _format_sequence(length, inputs, layout, merge_outputs)
        merged = is_merged(inputs)
        if valid_length is not None:
            inputs = _mask_sequence_variable_length(F, inputs, length, valid_length, axis, merged)
        if merged:
            return self.hybrid_forward(F, inputs, begin_state or [])
        return super().unroll(length, inputs, begin_state, layout, merge_outputs)


class ModifierCell(HybridRecurrentCell):
    """Changes what `base_cell` computes, with that cell's parameters and states."""

    def __init__(self, base_cell: RecurrentCell) -> None:
        base_cell._check_unmodified()
        super().__init__(prefix=base_cell.prefix + self._alias())
        self.base_cell = base_cell
        self._bidirectional, base_cell._modified = base_cell._bidirectional, True

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.base_cell})"

    @property
    def params(self) -> ParameterDict:
        return self.base_cell.params

    def state_info(self, batch_size: int = 0) -> list[Any]:
        return self.base_cell.state_info(batch_size)

    def begin_state(self, func: Callable[..., Any] = symbol.zeros, **kwargs: Any) -> list[Any]:  # type: ignore[override]
        """Those of `base_cell`. They are symbols by default: pass `func=mx.nd.zeros` for arrays."""
        self._check_unmodified()
        with self._unlocked():
            return self.base_cell.begin_state(func=func, **kwargs)

    @contextmanager
    def _unlocked(self) -> Iterator[None]:
        """Inside it, the base cell gives start states."""
        self.base_cell._modified = False
        try:
            yield
        finally:
            self.base_cell._modified = True


def check_takes_steps(cell: RecurrentCell, purpose: str) -> None:
    if cell._bidirectional:
        raise BadAssumption(
            f"{purpose} needs single steps, which a bidirectional cell cannot take; "
            "wrap the cells inside it"
        )


class ZoneoutCell(ModifierCell):
    """In training, elements of the output and the states keep their previous values at random."""

    _remembers = True

    def __init__(
        self, base_cell: RecurrentCell, zoneout_outputs: float = 0.0, zoneout_states: float = 0.0
    ) -> None:
        check_takes_steps(base_cell, "zoneout")
        super().__init__(base_cell)
        self.zoneout_outputs, self.zoneout_states = zoneout_outputs, zoneout_states

    def __repr__(self) -> str:
        rates = f"p_out={self.zoneout_outputs}, p_state={self.zoneout_states}"
        return f"{type(self).__name__}({rates}, {self.base_cell})"

    def _alias(self) -> str:
        return "zoneout"

    def reset(self) -> None:
        super().reset()
        self._prev_output: Any = None

    def hybrid_forward(self, F: Any, inputs: Any, states: Any) -> Result:
        output, following = self.base_cell(inputs, states)
        before = F.zeros_like(output) if self._prev_output is None else self._prev_output
        self._prev_output = output = zoneout(F, output, before, self.zoneout_outputs)
        return output, [zoneout(F, a, b, self.zoneout_states) for a, b in zip(following, states)]


class ResidualCell(ModifierCell):
    """Adds the input to the output."""

    def hybrid_forward(self, F: Any, inputs: Any, states: Any) -> Result:
        output, states = self.base_cell(inputs, states)
        return F.elemwise_add(output, inputs, name=f"t{self._counter}_fwd"), states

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
        with self._unlocked():
            outputs, states = self.base_cell.unroll(
                length, inputs, begin_state, layout, merge_outputs, valid_length
            )
        merged = is_merged(outputs)
        inputs, axis, F, _ = _format_sequence(length, inputs, layout, merged)
        if valid_length is not None:
            inputs = _mask_sequence_variable_length(F, inputs, length, valid_length, axis, merged)
        if merged:
            return F.elemwise_add(outputs, inputs), states
        return list(map(F.elemwise_add, outputs, inputs)), states
