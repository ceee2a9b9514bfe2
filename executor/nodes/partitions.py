"""The nodes into which MXNet's "MKLDNN" backend gathers operators.

Those in float32 are taken apart again. A quantized one is an operator.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from addback.core.errors import MXNetError
from addback.executor.nodes.node import Entry, Node, topological
from addback.ops.definitions.quantized.partitions import QUANTIZED_PARTITIONS
from addback.ops.operator import Op
from addback.ops.registry import find

BACKENDS = ("MKLDNN", "MKLDNN_QUANTIZE")


def check_backend(backend: object) -> None:
    if backend not in BACKENDS:
        choices = " or ".join(map(repr, BACKENDS))
        raise MXNetError(f"backend {backend!r} is not supported; use {choices}")


def operator_named(name: str) -> type[Op]:
    """That of a node in a graph file, unless it is one to take apart."""
    return QUANTIZED_PARTITIONS.get(name) or find(name)


def is_quantized(attrs: Mapping[str, str]) -> bool:
    return attrs.get("quantized", "0").lower() not in ("0", "false")


def inlined(name: str, inputs: Sequence[Entry], graphs: Sequence[Sequence[Entry]]) -> list[Entry]:
    """A node's outputs, from the graph that it holds, whose variables are its inputs in order."""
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
