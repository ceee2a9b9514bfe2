"""What every cell has: variables, start states, unrolling, and weights gate by gate."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any, TypeAlias

from addback import ndarray, symbol
from addback._formats.parameter_files import Params
from addback._support.recurrent.gates import activate
from addback._support.recurrent.sequences import as_steps, in_form, time_axis
from addback.core.errors import BadAssumption, BadKey
from addback.ndarray.array import NDArray
from addback.symbol import Symbol

Result: TypeAlias = tuple[Any, list[Any]]  # the output or outputs, and the next states


class RNNParams:
    """Variables by name. Cells that are given the same one share their weights."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self._params: dict[str, Symbol] = {}

    def get(self, name: str, **kwargs: Any) -> Symbol:
        """The variable `prefix + name`, which `kwargs` describe if it is new."""
        key = self._prefix + name
        if key not in self._params:
            self._params[key] = symbol.var(key, **kwargs)
        return self._params[key]


class BaseRNNCell:
    """A subclass gives `state_info`, and `__call__` for one step."""

    def __init__(self, prefix: str = "", params: RNNParams | None = None) -> None:
        self._prefix, self._own_params = prefix, params is None
        self._params = RNNParams(prefix) if params is None else params
        self._modified = False
        self.reset()

    def reset(self) -> None:
        """Number steps and start states from 0 again, for another graph."""
        self._counter = self._init_counter = -1

    def __call__(self, inputs: Any, states: Any) -> Result:
        """One step's output, and the next states."""
        raise NotImplementedError(f"a {type(self).__name__} cannot take single steps; use unroll")

    @property
    def params(self) -> RNNParams:
        self._own_params = False
        return self._params

    @property
    def state_info(self) -> list[dict[str, Any]]:
        """The `shape` and `__layout__` of each state. The batch size is 0, for unknown."""
        raise NotImplementedError

    @property
    def state_shape(self) -> list[Any]:
        return [info["shape"] for info in self.state_info]

    @property
    def _gate_names(self) -> Sequence[str]:
        return ()

    def begin_state(self, func: Callable[..., Any] = symbol.zeros, **kwargs: Any) -> list[Any]:
        """Start states from `func`. With `mx.sym.Variable` they are inputs of the graph."""
        if self._modified:
            raise BadAssumption("this cell is inside a modifier, so ask that for the start states")
        states = []
        for info in self.state_info:
            self._init_counter += 1
            name = f"{self._prefix}begin_state_{self._init_counter}"
            states.append(func(name=name, **kwargs | (info or {})))
        return states

    def unpack_weights(self, args: Mapping[str, NDArray]) -> Params:
        """`args`, with this cell's weights and biases cut into one for each gate."""
        result = dict(args)
        for whole, parts in self._gate_arrays().items():
            array = taken(result, whole)
            rows = len(array) // len(parts)
            result |= {n: array[i * rows : (i + 1) * rows].copy() for i, n in enumerate(parts)}
        return result

    def pack_weights(self, args: Mapping[str, NDArray]) -> Params:
        """The inverse of `unpack_weights`."""
        result = dict(args)
        for whole, parts in self._gate_arrays().items():
            result[whole] = ndarray.concat(*(taken(result, name) for name in parts), dim=0)
        return result

    def unroll(
        self,
        length: int,
        inputs: Any,
        begin_state: Any = None,
        layout: str = "NTC",
        merge_outputs: bool | None = None,
    ) -> Result:
        """The outputs of `length` steps, and the last states.

        `inputs` is one symbol in `layout`, or a list of steps. So are the outputs, as
        `merge_outputs` says; None leaves them in the form in which they are computed.
        """
        self.reset()
        axis, outputs = time_axis(layout), []
        steps = as_steps(symbol, inputs, length, axis)
        states = self.begin_state() if begin_state is None else begin_state
        for step in steps:
            output, states = self(step, states)
            outputs.append(output)
        return in_form(symbol, outputs, length, axis, merge_outputs), states

    def _get_activation(self, inputs: Any, activation: Any, **kwargs: Any) -> Any:
        """Users' own cells call this."""
        return activate(symbol, inputs, activation, **kwargs)

    def _next_step_name(self) -> str:
        self._counter += 1
        return f"{self._prefix}t{self._counter}_"

    def _gate_arrays(self) -> dict[str, list[str]]:
        """The name of each weight and bias, with those of its parts."""
        gates, prefix = self._gate_names, self._prefix
        return {
            f"{prefix}{source}_{kind}": [f"{prefix}{source}{gate}_{kind}" for gate in gates]
            for source, kind in product(("i2h", "h2h") if gates else (), ("weight", "bias"))
        }


def taken(arrays: Params, name: str) -> NDArray:
    """Remove an array and return it."""
    if name not in arrays:
        raise BadKey(f"the weights lack {name!r}; the prefix may differ, or how they are packed")
    return arrays.pop(name)
