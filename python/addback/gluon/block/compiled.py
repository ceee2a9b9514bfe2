"""A block's traced graph, joined to the parameters that its variables stand for."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from addback.core import _native
from addback.core.errors import BadAssumption, BadValue, MXNetError
from addback.executor.blueprint import Blueprint
from addback.executor.graph_call import GraphCall
from addback.executor.nodes.inference import infer_shapes, is_known
from addback.executor.nodes.node import Entry, topological
from addback.executor.nodes.propagation import listing
from addback.executor.stages import graph_call
from addback.executor.symbol.symbol import Symbol
from addback.executor.watcher import named_values
from addback.gluon.parameter import Parameter
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.tape import modes
from addback.ndarray.kinds import of_kind


class Compiled:
    """Takes an array for each of `inputs`, and reads the parameters anew at each call."""

    def __init__(
        self, inputs: Sequence[Symbol], outputs: Symbol, parameters: Mapping[str, Parameter]
    ) -> None:
        blueprint = self._blueprint = Blueprint(outputs._heads)
        places, used = {x.name: i for i, x in enumerate(inputs)}, set(blueprint.variables)
        if unknown := [x for x in blueprint.variables if x not in places and x not in parameters]:
            raise BadAssumption(
                f"the graph reads {listing(unknown)}, which is neither an input nor a parameter "
                "of the block or its children"
            )
        if twice := [str(name) for name in places if name in parameters]:
            raise BadAssumption(f"a parameter has the name of the input {twice[0]!r}; rename it")
        if unused := [str(name) for name in (*places, *parameters) if name not in used]:
            warnings.warn(f"the hybridized block does not use {listing(unused)}", stacklevel=5)
        self._sources = [places[x] if x in places else parameters[x] for x in blueprint.variables]
        self.parameters = [x for x in self._sources if isinstance(x, Parameter)]
        if sparse := [x.name for x in self.parameters if x._stype != "default"]:
            raise MXNetError(f"{listing(sparse)} is sparse, so its block cannot be hybridized")
        stored = {x for x in used - places.keys() if not parameters[x]._computes_data()}
        self._call = graph_call(blueprint, stored)
        self._gives_numpy = outputs._is_numpy
        self._has_kinds = any(x._is_numpy for x in inputs)  # a loaded graph does not tell them

    def __call__(self, inputs: Sequence[NDArray]) -> list[NDArray]:
        outputs = self._call(self.arrays(inputs))
        is_numpy = self._gives_numpy or (inputs[0]._is_numpy and not self._has_kinds)
        return [y if y._is_numpy is is_numpy else of_kind(y, is_numpy) for y in outputs]

    def arrays(self, inputs: Sequence[NDArray]) -> list[NDArray]:
        """One for each variable."""
        context = _native.context_of(inputs[0])
        if len(inputs) > 1 and any(_native.context_of(x) != context for x in inputs):
            contexts = list({x.context: None for x in inputs})
            raise BadValue(f"the inputs of a hybridized block are on several contexts: {contexts}")
        return [inputs[x] if isinstance(x, int) else x._beside(context) for x in self._sources]

    def whole(self) -> GraphCall:
        if not isinstance(self._call, GraphCall):
            raise MXNetError("a graph whose shapes depend on values has no single plan")
        return self._call

    def report(
        self, inputs: Sequence[NDArray], callback: Callable[..., Any], monitor_all: bool
    ) -> None:
        """Show every operator's values, from a run of their own that changes no state."""
        shown = [
            (name, node.op.name, entry)
            for node in self._blueprint.nodes
            if node.op
            for name, entry in named_values([node], with_inputs=monitor_all)
        ]
        inner = Blueprint([entry for _, _, entry in shown])
        with modes(recording=False):
            arrays = dict(zip(self._blueprint.variables, self.arrays(inputs)))
            arrays |= {name: arrays[name].copy() for name in inner.states}
            values = graph_call(inner)([arrays[name] for name in inner.variables])
            for (name, operator, _), value in zip(shown, values):
                callback(name, operator, value)


def complete_shapes(
    inputs: Sequence[Symbol],
    outputs: Symbol,
    arrays: Sequence[NDArray],
    parameters: Mapping[str, Parameter],
) -> None:
    """Tell each parameter the shape that the graph implies for it."""
    nodes = topological(outputs._heads)
    variables = {node.name: node for node in nodes if node.op is None}
    given = {name: x.shape for name, x in parameters.items() if x._data is not None}
    given |= {str(variable.name): x.shape for variable, x in zip(inputs, arrays)}
    given = {name: shape for name, shape in given.items() if name in variables}
    try:
        found = infer_shapes(nodes, given, partial=True)
    except MXNetError as error:
        raise BadValue(f"cannot infer the shapes of the parameters: {error}") from None
    for name in variables.keys() & parameters.keys():
        if is_known(shape := found.get(Entry(variables[name]))):
            parameters[name].shape = shape
