"""Graphs with shapes that depend on values, cut into stages whose shapes do not.

An operator that is `sized_by_values` runs by itself, between the stage that gives its inputs and
those that read its outputs. Autograd joins the stages' gradients.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from addback.executor.blueprint import Blueprint
from addback.executor.graph_call import GraphCall
from addback.executor.nodes.node import Entry, Node, output_entries
from addback.ndarray.array import NDArray
from addback.ndarray.invoke import invoke


def graph_call(blueprint: Blueprint, constants: Collection[str] = ()) -> GraphCall | StagedCall:
    return (StagedCall if blueprint.is_sized_by_values else GraphCall)(blueprint, constants)


class _Stage(NamedTuple):
    call: GraphCall | None  # None: the node of `gives` runs by itself
    reads: Sequence[str | Entry]  # a variable's name, or an earlier stage's result
    gives: Sequence[Entry]


class StagedCall:
    """As `GraphCall`."""

    def __init__(self, blueprint: Blueprint, constants: Collection[str] = ()) -> None:
        self.blueprint = blueprint
        # Stages are even, and the operators between them odd.
        level: dict[Node, int] = {}
        for node in (node for node in blueprint.nodes if node.op):
            latest = max((level.get(source, 0) for source, _ in node.inputs), default=0)
            is_sized = bool(node.op and node.op.sized_by_values)
            level[node] = latest + 1 + latest % 2 if is_sized else latest + latest % 2
        crossing = {
            e: None
            for node in level
            for e in node.inputs
            if level.get(e.node) != level[node] or level[node] % 2
        }
        crossing |= dict.fromkeys(blueprint.heads)
        self._stages: list[_Stage] = []
        for number in sorted(set(level.values())):
            nodes = [node for node in level if level[node] == number]
            if number % 2:
                self._stages += [
                    _Stage(None, list(map(_key, x.inputs)), output_entries(x)) for x in nodes
                ]
            else:
                gives = [entry for entry in crossing if level.get(entry.node) == number]
                self._stages.append(_stage(nodes, gives, blueprint, constants))

    def __call__(self, arrays: Sequence[NDArray]) -> list[NDArray]:
        known: dict[str | Entry, NDArray] = dict(zip(self.blueprint.variables, arrays))
        for call, reads, gives in self._stages:
            inputs, op = tuple(known[key] for key in reads), gives[0].node.op
            assert op is not None
            known.update(zip(gives, call(inputs) if call else invoke(NDArray, op, inputs)))
        heads = self.blueprint.heads
        is_own = [bool(head.node.op) and head not in heads[:i] for i, head in enumerate(heads)]
        return [known[_key(x)] if own else known[_key(x)].copy() for x, own in zip(heads, is_own)]


def _key(entry: Entry) -> str | Entry:
    return entry if entry.node.op else entry.node.name


def _stage(
    nodes: Sequence[Node], gives: Sequence[Entry], whole: Blueprint, constants: Collection[str]
) -> _Stage:
    copies: dict[Node, Node] = {}
    stand_ins: dict[Entry, Entry] = {}
    prefix = "_" * (1 + max(map(len, whole.variables), default=0))  # so no variable has the name

    def moved(entry: Entry) -> Entry:
        if entry.node in copies:
            return Entry(copies[entry.node], entry.output)
        if entry.node.op and entry not in stand_ins:
            stand_ins[entry] = Entry(Node(None, f"{prefix}{len(stand_ins)}", {}))
        return stand_ins.get(entry, entry)

    for node in nodes:
        copies[node] = replace(node, inputs=tuple(map(moved, node.inputs)))
    blueprint = Blueprint(list(map(moved, gives)))
    sources: dict[str, str | Entry] = {new.node.name: old for old, new in stand_ins.items()}
    reads = [sources.get(name, name) for name in blueprint.variables]
    return _Stage(GraphCall(blueprint, constants), reads, gives)
