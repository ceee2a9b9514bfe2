"""Graphs as `-symbol.json` text: read in any of MXNet's versions, written as MXNet 1.9.1 does."""

from __future__ import annotations

import json
import re
import reprlib
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, TypeVar

from addback.core import settings
from addback.core.errors import MXNetError, blame
from addback.core.files import refuse_lfs_pointer
from addback.executor.nodes.attributes import as_stored, declared_shape, pass_to_inputs
from addback.executor.nodes.composition import give_initializers, variable_node
from addback.executor.nodes.node import Entry, Node, check_graph_size, output_entries, topological
from addback.executor.nodes.partitions import inlined, is_quantized, operator_named
from addback.ops.attributes import to_text
from addback.ops.definitions.quantized.partitions import QUANTIZED_PARTITIONS
from addback.ops.operator import UNKNOWN, Op

T = TypeVar("T")

_WRITTEN_VERSION = 10901
_UNSTATED_VERSION = 800  # files state their version since 0.9
_STATES_ARE_NODES = 900
_INITIALIZERS_ARE_STORED = 904
_ARGMAX_COUNTS_FROM_THE_END = 905  # before, an axis of -1 meant all axes
_MAX_NESTING = 100
_NOT_BRACKETS = r'(?s)"[^"\\]*(?:\\.[^"\\]*)*"?|[^"\[\]{}]+'  # a string, or other text
_JSON_TYPES = {dict: "an object", list: "a list", str: "a string", int: "an integer"}


def write_graph(heads: Sequence[Entry]) -> str:
    """The JSON text of a graph, with one node on each line."""
    modes = {"is_np_shape": ["int", 1]} if settings.current.settings.np_shape else {}
    rest = _graph(heads) | {"attrs": {"mxnet_version": ["int", _WRITTEN_VERSION], **modes}}
    # MXNet's reader knows no \u escapes.
    encode = json.JSONEncoder(ensure_ascii=False).encode
    lines = ",\n    ".join(map(encode, rest.pop("nodes")))
    tail = ",\n  ".join(f'"{key}": {encode(value)}' for key, value in rest.items())
    return f'{{\n  "nodes": [\n    {lines}\n  ],\n  {tail}\n}}\n'


def _graph(heads: Sequence[Entry]) -> dict[str, Any]:
    nodes = topological(heads)
    index = {node: i for i, node in enumerate(nodes)}
    results = (len(node.op.result_names()) if node.op else 1 for node in nodes)
    return {
        "nodes": [_record(node, index) for node in nodes],
        "arg_nodes": [index[node] for node in nodes if node.op is None],
        "node_row_ptr": list(accumulate(results, initial=0)),
        "heads": [[index[node], output, 0] for node, output in heads],
    }


def _record(node: Node, index: dict[Node, int]) -> dict[str, Any]:
    op = node.op
    states = [int(name in op.auxiliary) for name in op.input_names()] if op else []
    return {
        "op": op.name if op else "null",
        "name": node.name,
        **({"attrs": dict(sorted(node.attrs.items()))} if node.attrs else {}),
        "inputs": [[index[e.node], e.output, state] for e, state in zip(node.inputs, states)],
        **({"subgraphs": list(map(_graph, op.subgraphs))} if op and op.subgraphs else {}),
    }


def parse_json(content: bytes) -> Any:
    """The value in a graph file's content."""
    refuse_lfs_pointer(content)
    try:
        text = content.decode(json.detect_encoding(content), "surrogatepass")
        # The parser recurses, and overflows the stack in a program that raised Python's limit.
        steps = (1 if bracket in "[{" else -1 for bracket in re.sub(_NOT_BRACKETS, "", text))
        if any(depth > _MAX_NESTING for depth in accumulate(steps)):
            raise MXNetError(f"the JSON is nested too deeply: over the limit of {_MAX_NESTING}")
        return json.loads(text, strict=False)  # MXNet writes control characters unescaped
    except ValueError as error:
        raise MXNetError(f"not valid JSON: {error}") from None


def read_graph(content: bytes) -> list[Entry]:
    """The heads of the graph in a file's content."""
    graph = _typed(parse_json(content), dict, "the JSON")
    return _heads(graph, _typed(graph.get("attrs", {}), dict, "attrs"))


def _heads(graph: dict[str, Any], graph_attrs: dict[str, Any]) -> list[Entry]:
    reader = _Reader(graph_attrs)
    records = _typed(graph.get("nodes"), list, "nodes")
    check_graph_size(len(records))
    for position, record in enumerate(records):
        reader.add(_typed(record, dict, f"node {position}"))
    with blame("heads"):
        heads = [reader.entry(head) for head in _typed(graph.get("heads"), list, "it")]
        if not heads:
            raise MXNetError("the graph has no outputs")
    return heads


def _typed(value: Any, kind: type[T], what: str) -> T:
    if type(value) is not kind:
        found = "missing" if value is None else reprlib.repr(value)
        raise MXNetError(f"{what} is {found}, expected {_JSON_TYPES[kind]}")
    return value


class _Reader:
    def __init__(self, graph_attrs: dict[str, Any]) -> None:
        version = graph_attrs.get("mxnet_version", ["int", _UNSTATED_VERSION])
        if not isinstance(version, list) or len(version) != 2:
            raise MXNetError(f'mxnet_version is {reprlib.repr(version)}, expected ["int", NUMBER]')
        self._version = _typed(version[1], int, "mxnet_version")
        self._np_shape = graph_attrs.get("is_np_shape") == ["int", 1]
        self._graph_attrs = graph_attrs
        self._outputs: list[list[Entry]] = []

    def add(self, record: dict[str, Any]) -> None:
        with blame(f"node {len(self._outputs)}"):
            name = _typed(record.get("name"), str, "name")
            op_name = _typed(record.get("op"), str, f"the op of {name!r}")
        with blame(f"{'variable' if op_name == 'null' else op_name} {name!r}"):
            attrs = {}
            for key in ("attr", "param", "attrs"):
                for attribute, text in _typed(record.get(key, {}), dict, key).items():
                    attrs[attribute] = _typed(text, str, f"attribute {attribute!r}")
            inputs = [self.entry(item) for item in _typed(record.get("inputs"), list, "inputs")]
            if op_name == "null":
                node = self._variable(name, attrs, inputs)
            elif op_name in QUANTIZED_PARTITIONS and not is_quantized(attrs):
                self._outputs.append(inlined(name, inputs, self._subgraphs(record)))
                return
            else:
                cls = operator_named(op_name)
                old = self._version < _ARGMAX_COUNTS_FROM_THE_END and "attrs" not in record
                if old and cls.name in ("argmax", "argmin") and attrs.get("axis") == "-1":
                    del attrs["axis"]
                node = self._operator(cls, name, attrs, inputs, self._subgraphs(record))
        self._outputs.append(output_entries(node))

    def _subgraphs(self, record: dict[str, Any]) -> list[list[Entry]]:
        graphs = _typed(record.get("subgraphs", []), list, "subgraphs")
        return [_heads(_typed(graph, dict, "a subgraph"), self._graph_attrs) for graph in graphs]

    def entry(self, item: Any) -> Entry:
        if not (type(item) is list and len(item) in (2, 3) and all(type(i) is int for i in item)):
            raise MXNetError(f"{reprlib.repr(item)} is not of the form [node, output, version]")
        position, output = item[:2]
        if not 0 <= position < len(self._outputs):
            raise MXNetError(
                f"refers to node {position}, but only {len(self._outputs)} nodes come before it; "
                "a graph lists inputs first and has no cycle"
            )
        outputs = self._outputs[position]
        if not 0 <= output < len(outputs):
            raise MXNetError(f"refers to output {output} of node {position}, of {len(outputs)}")
        return outputs[output]

    def _variable(self, name: str, attrs: dict[str, str], inputs: list[Entry]) -> Node:
        if inputs:
            raise MXNetError(f"takes no inputs, got {len(inputs)}")
        node = variable_node(name, attrs)
        if settings.current.settings.np_shape and not self._np_shape and "__shape__" in attrs:
            sizes = [size or UNKNOWN for size in declared_shape(node) or ()]
            node.attrs["__shape__"] = to_text(sizes or None)
        return node

    def _operator(
        self,
        cls: type[Op],
        name: str,
        attrs: dict[str, str],
        inputs: list[Entry],
        graphs: list[list[Entry]],
    ) -> Node:
        if cls.variadic:
            attrs.setdefault(cls.variadic, str(cls.count_for(len(inputs))))
        op = cls.parse(attrs)
        # Checked first, so that no list of names is built for an absurd count.
        if op.variadic and (count := getattr(op, op.variadic)) > len(inputs):
            raise MXNetError(f"{op.variadic} is {count}, but it has {len(inputs)} inputs")
        op = op.holding(graphs)
        names = op.input_names()
        missing = names[len(inputs) :]
        if self._version < _STATES_ARE_NODES and missing == op.auxiliary:
            inputs += [Entry(variable_node(f"{name}_{state}", {})) for state in missing]
        if len(inputs) != len(names):
            raise MXNetError(f"takes {len(names)} inputs ({', '.join(names)}), got {len(inputs)}")
        if self._version < _INITIALIZERS_ARE_STORED:
            give_initializers(op, inputs)
        node = Node(op, name, as_stored(attrs), tuple(inputs))
        pass_to_inputs(node)
        return node
