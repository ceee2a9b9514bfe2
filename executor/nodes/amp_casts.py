"""Leaving the casts of mixed precision out of a graph, as saving does by default."""

from __future__ import annotations

from collections.abc import Sequence

from addback.executor.nodes.node import Entry, Node, topological


def without_amp_casts(heads: Sequence[Entry]) -> Sequence[Entry]:
    """A copy whose operators read what the casts read. A cast that is a head stays one."""
    nodes = topological(heads)
    casts = {node for node in nodes if node.op and node.op.name in ("amp_cast", "amp_multicast")}
    if not casts:
        return heads
    copies: dict[Node, Node] = {}
    for node in nodes:
        inputs = (
            copies[source].inputs[i] if source in casts else Entry(copies[source], i)
            for source, i in node.inputs
        )
        copies[node] = Node(node.op, node.name, node.attrs, tuple(inputs))
    return [Entry(copies[node], i) for node, i in heads]
