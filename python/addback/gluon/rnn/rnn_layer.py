"""Fused layers, which run whole sequences through the `RNN` operator."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from addback import ndarray, symbol
from addback._support.recurrent.packing import Packing
from addback.core.errors import BadAssumption, BadValue
from addback.core.missing import explain_missing
from addback.core.types import Shape
from addback.executor.blueprint import Blueprint
from addback.executor.graph_call import GraphCall
from addback.executor.symbol.scopes import NameManager
from addback.gluon.block import HybridBlock
from addback.gluon.parameter import Parameter, tensor_types
from addback.gluon.parameter.shapes import unknown_size
from addback.gluon.rnn import rnn_cell
from addback.ndarray.array import NDArray
from addback.ndarray.kinds import in_mode

__all__ = ["GRU", "LSTM", "RNN"]

_OWN_PARAMETER = re.compile(r"([lr])(\d+)_((?:i2h|h2h|h2r)_(?:weight|bias))")


class _RNNLayer(HybridBlock):
    """`layer(x)` returns the outputs, and `layer(x, states)` the outputs and the last states.

    `layout` is "TNC" or "NTC". Each state has the shape (layers * directions, batch, size).
    `dropout` is applied between layers. With `use_sequence_length`, a call takes each sample's
    `sequence_length`: its later outputs are 0, and its states are those of its last step.
    """

    def __init__(
        self,
        hidden_size: int,
        num_layers: int,
        layout: str,
        dropout: float,
        bidirectional: bool,
        input_size: int,
        i2h_weight_initializer: Any,
        h2h_weight_initializer: Any,
        i2h_bias_initializer: Any,
        h2h_bias_initializer: Any,
        mode: str,
        projection_size: int | None = None,
        h2r_weight_initializer: Any = None,
        lstm_state_clip_min: float | None = None,
        lstm_state_clip_max: float | None = None,
        lstm_state_clip_nan: bool = False,
        dtype: Any = "float32",
        use_sequence_length: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if layout not in ("TNC", "NTC"):
            raise BadAssumption(f"layout is {layout!r}, expected 'TNC' or 'NTC'")
        packing = Packing(mode, hidden_size, num_layers, bidirectional)
        self._sides, self._gates = packing.directions, len(packing.gates)
        self._mode, self._layout, self._dir = mode, layout, len(self._sides)
        self._hidden_size, self._projection_size = hidden_size, projection_size or None
        self._input_size, self._num_layers, self._dropout = input_size, num_layers, dropout
        self._lstm_state_clip_min = lstm_state_clip_min
        self._lstm_state_clip_max = lstm_state_clip_max
        self._lstm_state_clip_nan = lstm_state_clip_nan
        self._dtype, self._use_sequence_length = dtype, use_sequence_length
        self.skip_states: bool | None = None  # whether the last call came without states
        self._eager_graph: tuple[dict[str, Any], GraphCall] | None = None
        initializers = {
            "i2h_weight": i2h_weight_initializer,
            "h2h_weight": h2h_weight_initializer,
            "i2h_bias": i2h_bias_initializer,
            "h2h_bias": h2h_bias_initializer,
            "h2r_weight": h2r_weight_initializer,
        }
        for start, role, shape in self._pieces():
            parameter = self.params.get(
                start + role,
                shape=shape,
                init=initializers[role],
                allow_deferred_init=True,
                dtype=dtype,
            )
            setattr(self, start + role, parameter)

    def __repr__(self) -> str:
        inputs = self._reg_params["l0_i2h_weight"].shape[1]
        parts = [f"{inputs or None} -> {self._hidden_size}", self._layout]
        parts += [f"num_layers={self._num_layers}"] * (self._num_layers != 1)
        parts += [f"dropout={self._dropout}"] * (self._dropout != 0)
        parts += ["bidirectional"] * (self._dir == 2)
        return f"{type(self).__name__}({', '.join(parts)})"

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_eager_graph": None}

    # ---- Parameters ----

    def _pieces(self) -> Iterator[tuple[str, str, Shape]]:
        """For each parameter its direction and layer, such as "l0_", its role and its shape."""
        rows, size = self._gates * self._hidden_size, self._projection_size or self._hidden_size
        for layer, side in product(range(self._num_layers), self._sides):
            start = f"{side}{layer}_"
            yield start, "i2h_weight", (rows, size * self._dir if layer else self._input_size)
            yield start, "h2h_weight", (rows, size)
            yield start, "i2h_bias", (rows,)
            yield start, "h2h_bias", (rows,)
            if self._projection_size:
                yield start, "h2r_weight", (size, self._hidden_size)

    def _collect_params_with_prefix(self, prefix: str = "") -> dict[str, Parameter]:
        """Files name the parameters as those of a stack of cells, `_unfused`."""
        start, found = f"{prefix}." if prefix else "", {}
        for path, parameter in super()._collect_params_with_prefix().items():
            if match := _OWN_PARAMETER.fullmatch(path):
                side, layer, role = match.groups()
                cell = f"{layer}.{side}_cell" if self._dir == 2 else layer
                path = f"_unfused.{cell}.{role}"
            found[start + path] = parameter
        return found

    def cast(self, dtype: Any) -> None:
        super().cast(dtype)
        self._dtype = dtype

    def _unfuse(self) -> rnn_cell.HybridSequentialRNNCell:
        """A stack of cells that computes the same, with the same parameters."""
        if self._projection_size or self._lstm_state_clip_min is not None:
            raise BadAssumption("a layer with a projection or with clipping has no stack of cells")
        kind = {"lstm": rnn_cell.LSTMCell, "gru": rnn_cell.GRUCell}.get(self._mode)

        def cell(prefix: str) -> Any:
            # The shared parameters have their initializers.
            options: Any = {
                "prefix": prefix,
                "i2h_bias_initializer": None,
                "h2h_bias_initializer": None,
            }
            if kind is None:
                return rnn_cell.RNNCell(
                    self._hidden_size, self._mode.removeprefix("rnn_"), **options
                )
            return kind(self._hidden_size, **options)

        stack = rnn_cell.HybridSequentialRNNCell(prefix=self.prefix, params=self.params)
        with stack.name_scope():
            for layer in range(self._num_layers):
                if layer and self._dropout:
                    stack.add(rnn_cell.DropoutCell(self._dropout))
                left, *right = (cell(f"{side}{layer}_") for side in self._sides)
                stack.add(rnn_cell.BidirectionalCell(left, right[0]) if right else left)
        return stack

    # ---- States ----

    def state_info(self, batch_size: int = 0) -> list[dict[str, Any]]:
        """The "shape", "__layout__" and "dtype" of h, and of an LSTM's c."""
        sizes = [self._projection_size or self._hidden_size]
        sizes += [self._hidden_size] * (self._mode == "lstm")
        rows = self._num_layers * self._dir
        return [
            {"shape": (rows, batch_size, size), "__layout__": "LNC", "dtype": self._dtype}
            for size in sizes
        ]

    def begin_state(
        self, batch_size: int = 0, func: Callable[..., Any] = ndarray.zeros, **kwargs: Any
    ) -> list[Any]:
        """The states for the first step, each made by `func(shape=..., name=..., **kwargs)`."""
        return [
            in_mode(func(name=f"{self.prefix}h0_{number}", **info | kwargs))
            for number, info in enumerate(self.state_info(batch_size))
        ]

    def _checked_states(self, inputs: NDArray, states: Any) -> Any:
        """For None, zeros."""
        if inputs.ndim != 3:
            raise BadValue(f"{self.name} takes the layout {self._layout}, got shape {inputs.shape}")
        batch_size = inputs.shape[self._layout.index("N")]
        if states is None:
            return self.begin_state(batch_size, ctx=inputs.context, dtype=inputs.dtype)
        expected = [info["shape"] for info in self.state_info(batch_size)]
        if (shapes := [state.shape for state in states]) != expected:
            raise BadValue(
                f"the states of {self.name} have the shapes {shapes}, expected {expected} "
                f"for inputs {inputs.shape} in the layout {self._layout}"
            )
        return states

    # ---- Calls ----

    def __call__(self, inputs: Any, states: Any = None, sequence_length: Any = None) -> Any:
        if bool(self._use_sequence_length) != (sequence_length is not None):
            raise BadValue(
                f"{self.name} has use_sequence_length={self._use_sequence_length}, so a call "
                f"{'needs' if sequence_length is None else 'cannot take'} sequence_length"
            )
        if self.skip_states is not (states is None):
            self.skip_states = states is None
            self._clear_cached_op()  # a traced graph has the other outputs
        if isinstance(states, tensor_types):
            states = [states]
        if isinstance(inputs, NDArray):
            states = self._checked_states(inputs, states)
        elif states is None:
            states = self.begin_state(unknown_size(), func=symbol.zeros)
        lengths = () if sequence_length is None else (sequence_length,)
        return super().__call__(inputs, states, *lengths)

    def hybrid_forward(  # type: ignore[override]
        self, F: Any, inputs: Any, states: Any, sequence_length: Any = None, **kwargs: Any
    ) -> Any:
        operands = [inputs, *states, *(() if sequence_length is None else (sequence_length,))]
        run = self._traced if F is symbol else self._run_eagerly
        outputs, *states = run(operands, kwargs)
        return outputs if self.skip_states else (outputs, states)

    def _attributes(self) -> dict[str, Any]:
        return {
            "mode": self._mode,
            "state_size": self._hidden_size,
            "projection_size": self._projection_size,
            "num_layers": self._num_layers,
            "bidirectional": self._dir == 2,
            "p": self._dropout,
            "state_outputs": True,
            "use_sequence_length": self._use_sequence_length,
            "lstm_state_clip_min": self._lstm_state_clip_min,
            "lstm_state_clip_max": self._lstm_state_clip_max,
            "lstm_state_clip_nan": self._lstm_state_clip_nan,
        }

    def _traced(self, operands: Sequence[Any], weights: Mapping[str, Any]) -> list[Any]:
        """The outputs and states, from symbols for the inputs, the states and the lengths."""
        F: Any = symbol
        inputs, *rest = operands
        if self._layout == "NTC":
            inputs = F.swapaxes(inputs, dim1=0, dim2=1)
        names = [start + role for start, role, _ in self._pieces()]
        names.sort(key=lambda name: name.endswith("bias"))
        pieces = [weights[name].as_nd_ndarray().reshape(-1) for name in names]
        flat = F._internal._rnn_param_concat(*pieces, dim=0)
        outputs, *states = F.RNN(inputs, flat, *rest, **self._attributes())
        if self._layout == "NTC":
            outputs = F.swapaxes(outputs, dim1=0, dim2=1)
        return [outputs, *states]

    def _run_eagerly(self, operands: Sequence[Any], weights: Mapping[str, Any]) -> list[Any]:
        """As a graph too, since that keeps the joined and packed weights until they change."""
        arrays = {f"data{i}": x for i, x in enumerate(operands)}
        settings, known = self._attributes(), self._eager_graph
        if known is None or known[0] != settings:
            with NameManager():  # so that the user's unnamed symbols keep their numbers
                variables = {name: symbol.var(name) for name in weights}
                graph = symbol.Group(self._traced([*map(symbol.var, arrays)], variables))
            known = self._eager_graph = settings, GraphCall(Blueprint(graph._heads), weights.keys())
        arrays |= weights
        return known[1]([arrays[name] for name in known[1].blueprint.variables])


class RNN(_RNNLayer):
    """Layers of `RNNCell`, whose `activation` is "relu" or "tanh". The state is h."""

    def __init__(
        self,
        hidden_size: int,
        num_layers: int = 1,
        activation: str = "relu",
        layout: str = "TNC",
        dropout: float = 0,
        bidirectional: bool = False,
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        input_size: int = 0,
        dtype: Any = "float32",
        **kwargs: Any,
    ) -> None:
        if activation not in ("relu", "tanh"):
            raise BadValue(f"activation is {activation!r}, expected 'relu' or 'tanh'")
        form = hidden_size, num_layers, layout, dropout, bidirectional, input_size
        weights = i2h_weight_initializer, h2h_weight_initializer
        biases = i2h_bias_initializer, h2h_bias_initializer
        super().__init__(*form, *weights, *biases, f"rnn_{activation}", dtype=dtype, **kwargs)


class LSTM(_RNNLayer):
    """Layers of `LSTMCell`. The states are h and c.

    With `projection_size`, h is projected to that size. c is clipped to `state_clip_min` and
    `state_clip_max`, and with `state_clip_nan` a NaN in it becomes the lower limit.
    """

    def __init__(
        self,
        hidden_size: int,
        num_layers: int = 1,
        layout: str = "TNC",
        dropout: float = 0,
        bidirectional: bool = False,
        input_size: int = 0,
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        projection_size: int | None = None,
        h2r_weight_initializer: Any = None,
        state_clip_min: float | None = None,
        state_clip_max: float | None = None,
        state_clip_nan: bool = False,
        dtype: Any = "float32",
        **kwargs: Any,
    ) -> None:
        form = hidden_size, num_layers, layout, dropout, bidirectional, input_size
        weights = i2h_weight_initializer, h2h_weight_initializer
        biases = i2h_bias_initializer, h2h_bias_initializer
        super().__init__(
            *form,
            *weights,
            *biases,
            "lstm",
            projection_size=projection_size,
            h2r_weight_initializer=h2r_weight_initializer,
            lstm_state_clip_min=state_clip_min,
            lstm_state_clip_max=state_clip_max,
            lstm_state_clip_nan=state_clip_nan,
            dtype=dtype,
            **kwargs,
        )


class GRU(_RNNLayer):
    """Layers of `GRUCell`. The state is h."""

    def __init__(
        self,
        hidden_size: int,
        num_layers: int = 1,
        layout: str = "TNC",
        dropout: float = 0,
        bidirectional: bool = False,
        input_size: int = 0,
        i2h_weight_initializer: Any = None,
        h2h_weight_initializer: Any = None,
        i2h_bias_initializer: Any = "zeros",
        h2h_bias_initializer: Any = "zeros",
        dtype: Any = "float32",
        **kwargs: Any,
    ) -> None:
        form = hidden_size, num_layers, layout, dropout, bidirectional, input_size
        weights = i2h_weight_initializer, h2h_weight_initializer
        biases = i2h_bias_initializer, h2h_bias_initializer
        super().__init__(*form, *weights, *biases, "gru", dtype=dtype, **kwargs)


explain_missing(globals())
