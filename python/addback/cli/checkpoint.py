"""Finding a checkpoint's files, and binding it."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from addback._support.graph_roles import forward_inputs, label_names, parameter_names
from addback.core.context import cpu
from addback.core.errors import MXNetError
from addback.core.types import DType, Shape
from addback.executor.blueprint import Blueprint
from addback.executor.executor import Executor
from addback.executor.nodes.attributes import declared_stype
from addback.executor.nodes.composition import variable_node
from addback.executor.nodes.inference import infer_dtypes, infer_shapes
from addback.executor.nodes.node import Entry, topological, variable_names
from addback.executor.nodes.propagation import listing
from addback.executor.symbol.symbol import Symbol
from addback.model import latest_epoch, load_params
from addback.ndarray.array import NDArray
from addback.ndarray.creation import zeros


def graph_file(prefix: str) -> str:
    return f"{prefix}-symbol.json"


def load_parameters(prefix: str, epoch: int | None) -> tuple[int, dict[str, NDArray]]:
    """The epoch, by default the latest, and its arguments and auxiliary states."""
    epoch = latest_epoch(prefix) if epoch is None else epoch
    if epoch is None:
        raise MXNetError(f"there is no parameter file such as {prefix}-0000.params")
    arguments, states = load_params(prefix, epoch)
    return epoch, arguments | states


class Checkpoint:
    """A graph with its stored parameters. `given` names the variables that the user supplies."""

    def __init__(
        self, symbol: Symbol, stored: Mapping[str, NDArray], given: Collection[str] = ()
    ) -> None:
        for node in topological(symbol._heads):
            # A label that is reshaped on its way has no shape that inference could find.
            kept = forward_inputs(node)
            if any(entry.node.op for entry in node.inputs[len(kept) :]):
                sources = variable_names(topological(node.inputs[len(kept) :]))[0]
                if not set(sources) <= {*given, *stored}:
                    node.inputs = (*kept, Entry(variable_node(f"{node.name}_unread_label", {})))
        self.symbol, self.nodes = symbol, topological(symbol._heads)
        self._variables = {node.name: Entry(node) for node in self.nodes if node.op is None}
        self.stored = {n: x for n, x in stored.items() if n in self._variables and n not in given}
        self._labels = label_names(self.nodes, symbol._heads)
        parameters = parameter_names(self.nodes) - set(given)
        absent = [n for n in self._variables if n not in self.stored and n not in self._labels]
        self.missing = [name for name in absent if name in parameters]
        self.inputs = [name for name in absent if name not in parameters]

    def check_complete(self) -> None:
        if self.missing:
            raise MXNetError(f"the checkpoint lacks the parameters {listing(self.missing)}")

    def check_given(self, names: Collection[str], how: str) -> None:
        """Refuse to go on unless `names` are variables, and every input is among them."""
        if strays := [name for name in names if name not in self._variables]:
            raise MXNetError(
                f"no input is named {listing(strays)}; there are: {listing(self.inputs)}"
            )
        if absent := [name for name in self.inputs if name not in names]:
            raise MXNetError(f"{listing(absent)}: neither a stored parameter nor given {how}")

    def dtypes(self) -> dict[str, DType]:
        """The dtype of each variable."""
        found = infer_dtypes(self.nodes, {n: x._spec.dtype for n, x in self.stored.items()})
        return {name: found[entry] for name, entry in self._variables.items()}

    def expected_shapes(self, inputs: Mapping[str, Shape]) -> dict[str, Shape]:
        """What the inputs' shapes imply for the variables. Sizes may be unknown."""
        found = infer_shapes(self.nodes, inputs, partial=True)
        return {name: found[entry] for name, entry in self._variables.items() if entry in found}

    def bind(self, inputs: Mapping[str, Shape], grad_req: str = "null") -> Executor:
        """An executor on the stored parameters, in which every other variable is zeros."""
        shapes = infer_shapes(self.nodes, {n: x.shape for n, x in self.stored.items()} | {**inputs})
        dtypes = self.dtypes()

        def blank(name: str) -> NDArray:
            entry = self._variables[name]
            return zeros(shapes[entry], dtype=dtypes[name], stype=declared_stype(entry.node))

        arrays = {n: self.stored[n] if n in self.stored else blank(n) for n in self._variables}
        fixed = {*inputs, *self._labels}
        trained = [] if grad_req == "null" else self.symbol.list_arguments()
        grads = {}
        if wanted := [name for name in trained if name not in fixed]:
            blueprint = Blueprint(self.symbol._heads)
            typed = blueprint.typed([arrays[name]._spec for name in blueprint.variables])
            grads = {name: NDArray._zeros(x) for name, x in typed.gradient_specs(wanted).items()}
        return self.symbol.bind(cpu(), arrays, grads, grad_req, arrays)
