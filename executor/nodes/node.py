"""The nodes that symbols are made of."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from addback.core.errors import MXNetError
from addback.ops.operator import Op

MAX_NODES = 1_000_000

next_serial = count().__next__


@dataclass(eq=False, repr=False)
class Node:
    """A variable (`op` is None) or one use of an operator. Nodes compare by identity."""

    op: Op | None
    name: str
    attrs: dict[str, str]  # as graph files hold them: the operator's and the user's
    inputs: tuple[Entry, ...] = ()
    serial: int = field(default_factory=next_serial, init=False)  # later nodes have higher ones


class Entry(NamedTuple):
    """One output of a node."""

    node: Node
    output: int = 0


def topological(heads: Iterable[Entry], enters: Callable[[Node], bool] | None = None) -> list[Node]:
    """The nodes that `heads` depend on, inputs first, in MXNet's depth-first order.

    With `enters`, the inputs of the nodes for which that is false are left out.
    """
    order: list[Node] = []
    seen: set[Node] = set()
    stack: list[tuple[Node | None, Iterable[Entry]]] = [(None, iter(heads))]
    while stack:
        parent, pending = stack[-1]
        child = next((entry.node for entry in pending if entry.node not in seen), None)
        if child is not None:
            seen.add(child)
            stack.append((child, iter(child.inputs if enters is None or enters(child) else ())))
        else:
            stack.pop()
            if parent is not None:
                order.append(parent)
    check_graph_size(len(order))
    return order


def check_graph_size(nodes: int) -> None:
    if nodes > MAX_NODES:
        raise MXNetError(f"a graph of {nodes:,} nodes exceeds the limit of {MAX_NODES:,} nodes")


def variable_names(nodes: Iterable[Node]) -> tuple[list[str], list[str]]:
    """The names of the arguments and of the auxiliary states, each once, in order."""
    variables: dict[str, None] = {}
    states: set[str] = set()
    for node in nodes:
        if node.op is None:
            variables[node.name] = None
        elif node.op.auxiliary:
            for name, entry in zip(node.op.input_names(), node.inputs):
                if name in node.op.auxiliary and entry.node.op is None:
                    states.add(entry.node.name)
    return [n for n in variables if n not in states], [n for n in variables if n in states]


def output_entries(node: Node) -> list[Entry]:
    """The outputs of a node that users see."""
    return [Entry(node, i) for i in range(len(node.op.output_names()) if node.op else 1)]


def output_names(heads: Iterable[Entry]) -> list[str]:
    """The name of each head: a variable's own, or `NODE_output` and the like."""
    heads = list(heads)
    suffixes = {node: node.op.output_names() for node in {n for n, _ in heads} if node.op}
    return [f"{n.name}_{suffixes[n][i]}" if n.op else n.name for n, i in heads]


def label(node: Node) -> str:
    """A node as error messages name it: `Convolution 'conv1'`."""
    return f"{node.op.name if node.op else 'variable'} {node.name!r}"
