"""The nodes that symbols are made of."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from addback.ops.operator import Op


@dataclass(eq=False, repr=False)
class Node:
    """A variable (`op` is None) or one use of an operator. Nodes compare by identity."""

    op: Op | None
    name: str
    attrs: dict[str, str]  # as graph files hold them: the operator's and the user's
    inputs: tuple[Entry, ...] = ()


class Entry(NamedTuple):
    """One output of a node."""

    node: Node
    output: int = 0


def topological(heads: Iterable[Entry]) -> list[Node]:
    """The nodes that `heads` depend on, inputs first, in MXNet's depth-first order."""
    order: list[Node] = []
    seen: set[Node] = set()
    stack: list[tuple[Node | None, Iterable[Entry]]] = [(None, iter(heads))]
    while stack:
        parent, pending = stack[-1]
        child = next((entry.node for entry in pending if entry.node not in seen), None)
        if child is not None:
            seen.add(child)
            stack.append((child, iter(child.inputs)))
        else:
            stack.pop()
            if parent is not None:
                order.append(parent)
    return order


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
