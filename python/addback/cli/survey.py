"""Reading on past the operators that a graph cannot be loaded with, to list them all."""

from __future__ import annotations

import json
from typing import Any

from addback.core.errors import MXNetError
from addback.core.files import reading
from addback.executor.nodes.graph_json import parse_json, read_graph
from addback.executor.nodes.propagation import listing
from addback.executor.symbol.symbol import Symbol
from addback.ops.definitions.quantized.partitions import QUANTIZED_PARTITIONS
from addback.ops.registry import exists, find

_CONSTANT: dict[str, Any] = {"op": "_zeros", "attrs": {"shape": "(1,)"}}


def survey(path: str) -> tuple[Symbol, list[str]]:
    """The graph and its problems. If it has any, it is good only for listing its variables."""
    with reading(path) as file:
        content = file.read()
        try:
            return Symbol(read_graph(content)), []
        except MXNetError as first:
            try:
                graph = parse_json(content)
                problems = _replace_refused(graph)
            except (MXNetError, ValueError, TypeError, LookupError, AttributeError):
                raise first from None  # a damaged file, which the reader has described
            if not problems:
                raise
        return Symbol(read_graph(json.dumps(graph).encode())), problems


def _replace_refused(graph: Any) -> list[str]:
    """Put an operator that takes any inputs in the place of each one that is refused."""
    users: dict[str, list[str]] = {}
    replaced = set()
    for position, record in enumerate(graph["nodes"]):
        if record["op"] != "null" and (problem := _refusal(record)):
            users.setdefault(problem, []).append(record["name"])
            replaced.add(position)
            stand_in = {"op": "add_n"} if record["inputs"] else _CONSTANT
            graph["nodes"][position] = {key: record[key] for key in ("name", "inputs")} | stand_in
    for entries in (graph["heads"], *(record["inputs"] for record in graph["nodes"])):
        for entry in entries:
            if entry[0] in replaced:
                entry[1] = 0
    return [f"{problem} (in {listing(names, 3)})" for problem, names in users.items()]


def _refusal(record: Any) -> str | None:
    if record["op"] in QUANTIZED_PARTITIONS:
        return None
    if not exists(record["op"]):
        return f"missing operator {record['op']!r}"
    cls = find(record["op"])
    attrs = {cls.variadic: str(cls.count_for(len(record["inputs"])))} if cls.variadic else {}
    for key in ("attr", "param", "attrs"):
        attrs |= record.get(key, {})
    try:
        cls.parse(attrs)
    except MXNetError as error:
        return f"{cls.name}: {error}"
    return None
