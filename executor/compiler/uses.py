"""What a graph does with each variable, looking through the operators that only move elements."""

from __future__ import annotations

from collections.abc import Callable

from addback.executor.compiler.graph import Graph, Value
from addback.ops.definitions.elementwise.unary import Cast
from addback.ops.definitions.shape.rearrange import Permutation
from addback.ops.definitions.shape.slicing import Slice, SliceAxis, SliceChannel
from addback.ops.operator import Op


def changeable_variables(graph: Graph) -> set[str]:
    """Those that may be written between forward and backward: labels, which losses read only in
    backward, and the states of custom operators, which check them by themselves."""
    return _used_only(
        graph,
        accepts=lambda op, name: name == "label" or (op.is_stateful and name in op.auxiliary),
        passes=lambda op: op.is_view,
    )


def index_variables(graph: Graph) -> set[str]:
    """Those that are only indices or are cast, so that their dtype reaches no result."""
    return _used_only(
        graph,
        accepts=lambda op, name: name in op.own_dtype or isinstance(op, Cast),
        passes=lambda op: (
            op.is_view or isinstance(op, Permutation | Slice | SliceAxis | SliceChannel)
        ),
    )


def parameter_variables(graph: Graph) -> set[str]:
    """Those that only ever become the parameters of layers, by whatever way."""
    names = "weight", "bias", "gamma", "beta", "parameters", "anchors", "scale", "step", "factor"
    return _used_only(graph, accepts=lambda op, name: name in names, passes=lambda op: True)


def _used_only(
    graph: Graph, accepts: Callable[[Op, str], bool], passes: Callable[[Op], bool]
) -> set[str]:
    """The variables whose every use `accepts` takes, or `passes` on to uses that it takes."""
    otherwise: set[Value] = set()
    for task in reversed(graph.tasks):
        is_passed = not task.store and passes(task.op) and otherwise.isdisjoint(task.outputs)
        for name, value in zip(task.op.input_names(), task.inputs):
            if not (is_passed or accepts(task.op, name)):
                otherwise.add(value)
    return {str(port.key) for value, port in graph.sources.items() if value not in otherwise}
