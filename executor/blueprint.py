"""From a symbol to its functions, through the one cache that all their callers share."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import TypeVar

from addback.core import settings
from addback.core.cache import Cache
from addback.core.forking import cached_property
from addback.core.spec import Spec
from addback.executor.compiler.graph import Graph
from addback.executor.compiler.passes.differentiate import gradient_stypes
from addback.executor.compiler.passes.specialize import in_mode, specialize
from addback.executor.compiler.pipeline import Mode
from addback.executor.compiler.uses import changeable_variables, index_variables
from addback.executor.function import Function, Signature
from addback.executor.nodes.composition import substituted
from addback.executor.nodes.node import Entry, Node, topological, variable_names

T = TypeVar("T")

NODE_BYTES = 600  # what one node of a typed graph holds, by measurement

_SHARED = Cache()


class Blueprint:
    """A symbol as it was at one moment. Equal blueprints share all that is compiled from them.

    Those with a stateful operator share nothing, since its state belongs to one owner.
    """

    def __init__(self, heads: Sequence[Entry]) -> None:
        self.heads = substituted(heads, {})  # a copy, as a symbol's attributes can be set later
        self.nodes = topological(self.heads)
        self.arguments, self.states = variable_names(self.nodes)
        self.variables = self.arguments + self.states
        self.is_stateful = any(node.op and node.op.is_stateful for node in self.nodes)
        self.is_sized_by_values = any(node.op and node.op.sized_by_values for node in self.nodes)
        self._cache = Cache() if self.is_stateful else _SHARED
        self.key = "" if self.is_stateful else _structure(self.nodes, self.heads)

    @cached_property
    def statistics(self) -> list[int]:
        """The positions among `variables` of the states, and of those of the graphs inside."""
        names = {*self.states}
        for node in self.nodes:
            if node.op and node.op.subgraphs:
                names |= {node.inputs[i].node.name for i in node.op.in_mode(True).updates}
        return [place for place, name in enumerate(self.variables) if name in names]

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        """What follows from this graph and `key` alone, and is no larger than the typed graph."""
        key = self.key, settings.current.settings.np_shape, key
        return self._cache.get(key, make, lambda _: NODE_BYTES * len(self.nodes) + len(self.key))

    def typed(self, specs: Sequence[Spec]) -> Typed:
        """The graph for these specs of its `variables`."""
        key = " ".join([spec.key for spec in specs])

        def make() -> Typed:
            graph = specialize(self.heads, dict(zip(self.variables, specs)))
            return Typed(graph, Cache() if self.is_stateful else _SHARED, self.key, self.states)

        return self.cached(key, make)


class Typed:
    """A graph with its shapes and dtypes. The functions of all modes share its operators' state."""

    def __init__(self, graph: Graph, cache: Cache, key: str, states: Collection[str]) -> None:
        self._graph, self._cache, self._key, self.states = graph, cache, key, states
        self._gradient_specs: tuple[Collection[str], dict[str, Spec]] = (), {}
        self.outputs = [task.outputs[0].spec for task in graph.tasks if task.store]
        inferring = (task.op.in_mode(False) for task in graph.tasks)
        # Whether a second inference gives the same, and changes nothing.
        self.is_repeatable = not any(op.is_random or op.updates for op in inferring)

    @cached_property
    def changeable_variables(self) -> set[str]:
        return changeable_variables(self._graph)

    @cached_property
    def index_variables(self) -> set[str]:
        return index_variables(self._graph)

    @cached_property
    def backward_may_refuse(self) -> bool:
        """Whether it runs a user's code, or reads a label, which forward may not have checked."""
        return any(x.op.is_stateful or "label" in x.op.input_names() for x in self._graph.tasks)

    def gradient_specs(self, wanted: Collection[str]) -> dict[str, Spec]:
        """Those of new gradient arrays for these variables."""
        latest = self._gradient_specs
        if latest[0] != wanted:
            latest = self._gradient_specs = frozenset(wanted), self._inferred_gradients(wanted)
        return latest[1]

    def _inferred_gradients(self, wanted: Collection[str]) -> dict[str, Spec]:
        graph = self._graph
        specs = {str(port.key): x.spec for x, port in graph.sources.items() if port.key in wanted}
        values = (x for task in graph.tasks for x in (*task.inputs, *task.outputs))
        sparse_rules = (getattr(task.op, "sparse_grad", False) for task in graph.tasks)
        if not specs or not (any(sparse_rules) or any(x.spec.is_sparse for x in values)):
            return specs
        stypes = gradient_stypes(in_mode(graph, training=True), specs)
        return {name: spec.stored_as(stypes[name]) for name, spec in specs.items()}

    def function(self, signature: Signature, mode: Mode) -> Function:
        key = self._key, signature.key, mode
        return self._cache.get(key, lambda: Function(self._graph, signature, mode), Function.nbytes)


def _structure(nodes: Sequence[Node], heads: Sequence[Entry]) -> str:
    """All that inference and lowering read of a graph, and the names that plans and errors show."""
    numbers = {node: number for number, node in enumerate(nodes)}

    def described(node: Node) -> object:
        inputs = [(numbers[source], output) for source, output in node.inputs]
        hints = [
            node.attrs.get(name)
            for name in ("__shape__", "__dtype__", "__storage_type__", "__library__")
        ]
        return node.name, node.op and (node.op.key, node.op.scalar_values()), inputs, hints

    return repr([*map(described, nodes), *((numbers[node], output) for node, output in heads)])
