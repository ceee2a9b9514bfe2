"""Making nodes: variables, uses of operators, and copies of graphs with inputs replaced."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from addback.core.errors import MXNetError, blame
from addback.executor.nodes.attributes import (
    as_stored,
    declared_dtype,
    declared_shape,
    pass_to_inputs,
)
from addback.executor.nodes.node import Entry, Node, label, topological
from addback.executor.nodes.propagation import check_names
from addback.ops.attributes import to_text
from addback.ops.operator import Op

_BATCH_NORMS = ("BatchNorm", "BatchNorm_v1", "_contrib_SyncBatchNorm")
# How an initializer fills these inputs, unless their variable says otherwise.
_INITIALIZERS = {
    **{(name, "moving_mean"): '["zero", {}]' for name in _BATCH_NORMS},
    **{(name, "moving_var"): '["one", {}]' for name in _BATCH_NORMS},
    ("LeakyReLU", "gamma"): '["Constant", {"value": 0.25}]',
    ("UpSampling", "weight"): '["bilinear", {}]',
}
# Defaults without which MXNet refuses a graph.
_ALWAYS_WRITTEN = {"slice_axis": {"end": None}}


def variable_node(name: str, attrs: Mapping[str, str]) -> Node:
    node = Node(None, name, as_stored(attrs))
    declared_shape(node)  # a malformed hint is refused where it is written
    declared_dtype(node)
    return node


def operator_node(
    op: Op, name: str, attributes: Mapping[str, Any], inputs: Sequence[Entry | None]
) -> Node:
    """A use of `op`. Each missing input becomes a variable `NAME_INPUT` with its attributes."""
    attributes = {**_ALWAYS_WRITTEN.get(op.name, {}), **attributes}
    attrs = as_stored({key: _spelled(op, key, value) for key, value in attributes.items()})
    entries = [
        entry or Entry(variable_node(f"{name}_{input_name}", attrs))
        for input_name, entry in zip(op.input_names(), inputs)
    ]
    give_initializers(op, entries)
    node = Node(op, name, attrs, tuple(entries))
    pass_to_inputs(node)
    return node


def give_initializers(op: Op, inputs: Sequence[Entry]) -> None:
    """Set `__init__` on the variables that `op` needs filled in its own way, if they have none."""
    for name, (source, _) in zip(op.input_names(), inputs):
        if source.op is None and (op.name, name) in _INITIALIZERS:
            source.attrs.setdefault("__init__", _INITIALIZERS[op.name, name])


def _spelled(op: Op, name: str, value: Any) -> str:
    """Text that MXNet reads too: it takes no `3.0` for an int, nor `f4` for a dtype."""
    if name in op.fields():
        value = int(value) if isinstance(value, np.integer) else value  # a double may round it
        parsed = getattr(op, name)
        if type(value) not in (str, int) or isinstance(parsed, np.dtype):
            return to_text(parsed)
    return to_text(value)


def set_attributes(node: Node, changes: Mapping[str, str]) -> None:
    """Change a node's attributes, and its operator with them."""
    attrs = node.attrs | as_stored(changes)
    with blame(label(node)):
        if node.op is None:
            node.attrs = variable_node(node.name, attrs).attrs
            return
        op = node.op.parse(attrs).holding(node.op.subgraphs)
        if (op.input_names(), op.output_names()) != (node.op.input_names(), node.op.output_names()):
            raise MXNetError(f"setting {', '.join(changes)} would change its inputs or outputs")
    node.op, node.attrs = op, attrs
    pass_to_inputs(node)


def substituted(
    heads: Sequence[Entry], replacements: Mapping[str, Entry], name: str | None = None
) -> list[Entry]:
    """A copy of the graph with variables replaced by name, and with its head's node renamed."""
    nodes = topological(heads)
    check_names(replacements, (node.name for node in nodes if node.op is None), "input")
    copies: dict[Node, Node] = {}

    def moved(entry: Entry) -> Entry:
        node, output = entry
        return Entry(copies[node], output) if node in copies else replacements[node.name]

    for node in nodes:
        if node.op or node.name not in replacements:
            inputs = tuple(map(moved, node.inputs))
            copies[node] = replace(node, attrs=dict(node.attrs), inputs=inputs)
    if name and heads[0].node in copies:
        copies[heads[0].node].name = name
    return [moved(head) for head in heads]


def numbered_variables(heads: Sequence[Entry]) -> list[Entry]:
    """A copy of the graph in which each variable is named by its position, and declares nothing."""
    copies = substituted(heads, {})
    for position, node in enumerate(node for node in topological(copies) if node.op is None):
        node.name, node.attrs = str(position), {}
    return copies
