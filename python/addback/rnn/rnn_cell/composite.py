"""Cells that are made of several: a stack of layers, and a pair of directions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from addback import symbol
from addback._formats.parameter_files import Params
from addback._support.recurrent.sequences import as_steps, in_form, is_merged, time_axis
from addback.core.errors import BadAssumption
from addback.ndarray.array import NDArray
from addback.rnn.rnn_cell.base import BaseRNNCell, Result, RNNParams


class _CompositeCell(BaseRNNCell):
    """Its states and weights are those of its cells, in their order."""

    def __init__(self, params: RNNParams | None) -> None:
        self._cells: list[BaseRNNCell] = []
        super().__init__("", params)
        self._lends_params = params is not None

    def reset(self) -> None:
        super().reset()
        for cell in self._cells:
            cell.reset()

    @property
    def state_info(self) -> list[dict[str, Any]]:
        return [info for cell in self._cells for info in cell.state_info]

    def begin_state(self, func: Callable[..., Any] = symbol.zeros, **kwargs: Any) -> list[Any]:
        if self._modified:
            return super().begin_state()  # which refuses
        return [state for cell in self._cells for state in cell.begin_state(func, **kwargs)]

    def unpack_weights(self, args: Mapping[str, NDArray]) -> Params:
        for cell in self._cells:
            args = cell.unpack_weights(args)
        return dict(args)

    def pack_weights(self, args: Mapping[str, NDArray]) -> Params:
        for cell in self._cells:
            args = cell.pack_weights(args)
        return dict(args)

    def _adopt(self, cell: BaseRNNCell) -> None:
        if self._lends_params:
            if not cell._own_params:
                raise BadAssumption(
                    f"a {type(cell).__name__} has its variables already, so give params to it "
                    f"and not to the {type(self).__name__}"
                )
            cell.params._params.update(self.params._params)
        self.params._params.update(cell.params._params)
        self._cells.append(cell)

    def _with_states(self, states: Any) -> Iterator[tuple[BaseRNNCell, list[Any]]]:
        # A bidirectional cell gives a list for each direction, and takes that back.
        flat = [x for item in states for x in (item if isinstance(item, list | tuple) else [item])]
        if len(flat) != len(self.state_info):
            raise BadAssumption(f"got {len(flat)} states, expected {len(self.state_info)}")
        for cell in self._cells:
            count = len(cell.state_info)
            yield cell, flat[:count]
            del flat[:count]


class SequentialRNNCell(_CompositeCell):
    """Each cell that is added reads the output of the one before."""

    def __init__(self, params: RNNParams | None = None) -> None:
        super().__init__(params)

    def add(self, cell: BaseRNNCell) -> None:
        self._adopt(cell)

    def __call__(self, inputs: Any, states: Any) -> Result:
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
    ) -> Result:
        self.reset()
        states, last = self.begin_state() if begin_state is None else begin_state, []
        for depth, (cell, own) in enumerate(self._with_states(states), 1):
            merge = merge_outputs if depth == len(self._cells) else None
            inputs, own = cell.unroll(
                length, inputs=inputs, begin_state=own, layout=layout, merge_outputs=merge
            )
            last += own
        return inputs, last


class BidirectionalCell(_CompositeCell):
    """`l_cell` reads forwards and `r_cell` backwards. Their outputs are joined by channels.

    `unroll` gives the last states as two lists, one for each.
    """

    def __init__(
        self,
        l_cell: BaseRNNCell,
        r_cell: BaseRNNCell,
        params: RNNParams | None = None,
        output_prefix: str = "bi_",
    ) -> None:
        super().__init__(params)
        self._output_prefix = output_prefix
        self._adopt(l_cell)
        self._adopt(r_cell)

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Any = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
    ) -> Result:
        self.reset()
        axis, prefix = time_axis(layout), self._output_prefix
        steps = as_steps(symbol, inputs, length, axis)
        states = self.begin_state() if begin_state is None else begin_state
        (left, l_states), (right, r_states) = (
            cell.unroll(length, order, own, layout, merge_outputs)
            for (cell, own), order in zip(self._with_states(states), (steps, steps[::-1]))
        )
        merged = is_merged(left) and is_merged(right)
        left, right = (in_form(symbol, side, length, axis, merged) for side in (left, right))
        if merged:
            right = symbol.reverse(right, axis=axis)
            return symbol.concat(left, right, dim=2, name=f"{prefix}out"), [l_states, r_states]
        pairs = enumerate(zip(left, right[::-1]))
        outputs = [symbol.concat(*pair, dim=1, name=f"{prefix}t{t}") for t, pair in pairs]
        return outputs, [l_states, r_states]
