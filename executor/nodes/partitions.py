"""The nodes into which MXNet's "MKLDNN" backend gathers operators. They are taken apart again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from addback.core.errors import MXNetError
from addback.executor.nodes.node import Entry, Node, topological

PARTITIONS = frozenset(
    f"_sg_mkldnn_{kind}" for kind in ("conv", "fully_connected", "selfatt_qk", "selfatt_valatt")
)


def check_backend(backend: object) -> None:
    if backend != "MKLDNN":
        raise MXNetError(f"backend {backend!r} is not supported; the only one is 'MKLDNN'")


def is_quantized(attrs: Mapping[str, str]) -> bool:
    return attrs.get("quantized", "0").lower() not in ("0", "false")


def inlined(
    name: str, attrs: Mapping[str, str], inputs: Sequence[Entry], graphs: Sequence[Sequence[Entry]]
) -> list[Entry]:
    """A node's outputs, from the graph that it holds, whose variables are its inputs in order."""
    if is_quantized(attrs):
        raise MXNetError("it is quantized, and addback has no int8 operators")
    if [len(heads) for heads in graphs] != [1] or graphs[0][0].node.op is None:
        raise MXNetError("expected one subgraph, with one output of an operator")
    (head,) = graphs[0]
    nodes = topological([head])
    variables = [node for node in nodes if node.op is None]
    if len(variables) != len(inputs):
        raise MXNetError(f"has {len(inputs)} inputs, but its subgraph has {len(variables)}")
    given = dict(zip(variables, inputs))
    copies: dict[Node, Node] = {}
    for node in (node for node in nodes if node.op):
        moved = (given.get(x.node) or Entry(copies[x.node], x.output) for x in node.inputs)
        copies[node] = replace(node, inputs=tuple(moved))
    copies[head.node].name = name  # by which users select the output
    return [Entry(copies[head.node], head.output)]
