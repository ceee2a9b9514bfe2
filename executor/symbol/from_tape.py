"""The symbol of a computation that autograd has recorded."""

from __future__ import annotations

from collections.abc import Hashable

from addback.core.errors import MXNetError
from addback.executor.nodes.composition import operator_node, variable_node
from addback.executor.nodes.node import Entry, Node
from addback.executor.symbol.symbol import Symbol
from addback.ndarray.autograd import backprop, tape
from addback.ndarray.handle import Handle
from addback.ops.registry import REGISTRY


def recorded_symbol(array: Handle) -> Symbol:
    """Arrays with a gradient, and operands that come from none, become `var0`, `var1`, ..."""
    start = tape.source_of(array)
    nodes: dict[tape.Record, Node] = {}
    variables: dict[Hashable, Node] = {}

    def entry_of(origin: tape.Leaf | tape.Produced | None) -> Entry:
        if isinstance(origin, tape.Produced):
            return Entry(nodes[origin.record], origin.output)
        if isinstance(origin, tape.Unseen):
            raise MXNetError("a symbol cannot follow a write to an array through another view")
        fresh = variable_node(f"var{len(variables)}", {})
        return Entry(variables.setdefault(origin or fresh, fresh))

    for record in backprop.reachable([array], [start])[0] if start else ():
        op = record.op
        if op.name not in REGISTRY or op.is_open or op.subgraphs:
            raise MXNetError(f"the recorded call of {op.name} cannot become part of a symbol")
        attributes = {name: value for name, value in vars(op).items() if name in op.fields()}
        inputs = [entry_of(operand.origin) for operand in record.inputs]
        name = f"{op.name.lower()}{len(nodes)}"
        nodes[record] = operator_node(op.parse(attributes), name, attributes, inputs)
    return Symbol([entry_of(start)])
