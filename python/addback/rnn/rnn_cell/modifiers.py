"""Cells without weights of their own: dropout, and those that wrap another cell."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any, TypeVar

from addback import symbol
from addback._formats.parameter_files import Params
from addback._support.recurrent.gates import zoneout
from addback._support.recurrent.sequences import in_form, is_merged, time_axis
from addback.core.errors import BadAssumption
from addback.ndarray.array import NDArray
from addback.rnn.rnn_cell.base import BaseRNNCell, Result, RNNParams

T = TypeVar("T")


class DropoutCell(BaseRNNCell):
    """Drops elements of its input with the probability `dropout`."""

    def __init__(
        self, dropout: float, prefix: str = "dropout_", params: RNNParams | None = None
    ) -> None:
        super().__init__(prefix, params)
        if not isinstance(dropout, Real):
            raise BadAssumption(f"dropout is {dropout!r}, expected a number")
        self.dropout: float = dropout

    @property
    def state_info(self) -> list[dict[str, Any]]:
        return []

    def __call__(self, inputs: Any, states: Any) -> Result:
        return symbol.Dropout(inputs, p=self.dropout) if self.dropout > 0 else inputs, states

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Any = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
    ) -> Result:
        inputs = in_form(symbol, inputs, length, time_axis(layout), merge_outputs)
        if is_merged(inputs):
            return self(inputs, [])
        return super().unroll(length, inputs, begin_state, layout, merge_outputs)


class ModifierCell(BaseRNNCell):
    """Changes what `base_cell` computes, with that cell's weights and states."""

    def __init__(self, base_cell: BaseRNNCell) -> None:
        self.base_cell = base_cell
        super().__init__()
        base_cell._modified = True

    def reset(self) -> None:
        super().reset()
        self.base_cell.reset()

    @property
    def params(self) -> RNNParams:
        self._own_params = False
        return self.base_cell.params

    @property
    def state_info(self) -> list[dict[str, Any]]:
        return self.base_cell.state_info

    def begin_state(self, func: Callable[..., Any] = symbol.zeros, **kwargs: Any) -> list[Any]:
        if self._modified:
            return super().begin_state()  # which refuses
        func = kwargs.pop("init_sym", func)  # its name in MXNet's modifiers
        return self._unlocked(lambda: self.base_cell.begin_state(func=func, **kwargs))

    def unpack_weights(self, args: Mapping[str, NDArray]) -> Params:
        return self.base_cell.unpack_weights(args)

    def pack_weights(self, args: Mapping[str, NDArray]) -> Params:
        return self.base_cell.pack_weights(args)

    def _unlocked(self, use: Callable[[], T]) -> T:
        """The result of `use`, which may ask the base cell for start states."""
        self.base_cell._modified = False
        try:
            return use()
        finally:
            self.base_cell._modified = True


class ZoneoutCell(ModifierCell):
    """In training, elements of the output and the states keep their previous values at random."""

    def __init__(
        self, base_cell: BaseRNNCell, zoneout_outputs: float = 0.0, zoneout_states: float = 0.0
    ) -> None:
        if type(base_cell).__call__ is BaseRNNCell.__call__:
            raise BadAssumption(
                f"zoneout needs single steps, which a {type(base_cell).__name__} cannot take; "
                "wrap the cells inside it, or those of unfuse()"
            )
        super().__init__(base_cell)
        self.zoneout_outputs, self.zoneout_states = zoneout_outputs, zoneout_states

    def reset(self) -> None:
        super().reset()
        self.prev_output: Any = None

    def __call__(self, inputs: Any, states: Any) -> Result:
        output, following = self.base_cell(inputs, states)
        before = symbol.zeros_like(output) if self.prev_output is None else self.prev_output
        self.prev_output = zoneout(symbol, output, before, self.zoneout_outputs)
        rate = self.zoneout_states
        return self.prev_output, [zoneout(symbol, a, b, rate) for a, b in zip(following, states)]


class ResidualCell(ModifierCell):
    """Adds the input to the output."""

    def __call__(self, inputs: Any, states: Any) -> Result:
        output, states = self.base_cell(inputs, states)
        return _with_residual(output, inputs), states

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Any = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
    ) -> Result:
        outputs, states = self._unlocked(
            lambda: self.base_cell.unroll(length, inputs, begin_state, layout, merge_outputs)
        )
        inputs = in_form(symbol, inputs, length, time_axis(layout), is_merged(outputs))
        if is_merged(outputs):
            return _with_residual(outputs, inputs), states
        return list(map(_with_residual, outputs, inputs)), states


def _with_residual(output: Any, inputs: Any) -> Any:
    return symbol.elemwise_add(output, inputs, name=f"{output.name}_plus_residual")
