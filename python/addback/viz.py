"""`mx.viz`: a network as a table of layers, or as a Graphviz drawing."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from addback._support.graph_roles import label_names, parameter_names
from addback._support.printing import printable
from addback.core.errors import BadType, MXNetError
from addback.core.extras import require
from addback.core.missing import explain_missing
from addback.core.types import Shape
from addback.executor.nodes.inference import given_shapes, infer_dtypes, infer_shapes, is_known
from addback.executor.nodes.node import Entry, Node, topological, variable_names
from addback.executor.symbol.symbol import Symbol
from addback.ops.definitions.quantized.quantized import Quantized

__all__ = ["plot_network", "print_summary"]

_HEADINGS = ("Layer (type)", "Output Shape", "Param #", "Previous Layer")
_SHOWN_ATTRIBUTES = ("act_type", "pool_type", "kernel", "stride", "num_filter", "num_hidden")
_VARIABLE_COLOUR, _OTHER_COLOUR = "#b8e0d2", "#e4e4e4"
_COLOURS = {
    **dict.fromkeys(("Convolution", "Deconvolution", "FullyConnected", "RNN"), "#f4a896"),
    **dict.fromkeys(("BatchNorm", "LayerNorm", "InstanceNorm", "LRN"), "#cfc4ec"),
    **dict.fromkeys(("Activation", "LeakyReLU", "relu", "sigmoid", "tanh"), "#fbeea6"),
    "Pooling": "#a9cdec",
}


def print_summary(
    symbol: Symbol,
    shape: Mapping[str, Sequence[int]] | None = None,
    line_length: int = 120,
    positions: Sequence[float] = (0.44, 0.64, 0.74, 1.0),
) -> None:
    """Print each layer with its output shape (without the batch axis) and its parameter count.

    `shape` has the inputs' shapes; a count that depends on them is "?" without it. `positions` are
    the right edges of the four columns, as fractions of `line_length` or in characters. Moving
    statistics are not counted, and a shared parameter counts for the first layer that uses it.
    """
    nodes = _nodes(symbol)
    if len(positions) != len(_HEADINGS):
        raise MXNetError(f"positions has {len(positions)} entries, expected {len(_HEADINGS)}")
    edges = [int(p * line_length if positions[-1] <= 1 else p) for p in positions]
    shapes = infer_shapes(nodes, given_shapes(shape or {}), partial=shape is None)
    parameters = parameter_names(nodes) - set(shape or ())
    hidden = parameters | label_names(nodes, symbol._heads)
    uncounted = parameters - set(variable_names(nodes)[1])

    def print_row(cells: Sequence[str]) -> None:
        line = ""
        for cell, edge in zip(cells, edges):
            line = (line + printable(cell))[: edge - 1].ljust(edge)
        print(line.rstrip())

    layers = [node for node in nodes if node.op or node.name not in hidden]
    counted: list[Shape | None] = []
    print("_" * line_length)
    print_row(_HEADINGS)
    print("=" * line_length)
    for node in layers:
        own = {e.node.name: e for e in node.inputs if not e.node.op and e.node.name in uncounted}
        uncounted -= own.keys()
        sizes = [shapes.get(entry) for entry in own.values()]
        counted += sizes
        title = f"{node.name}({node.op.name if node.op else 'null'})"
        cells = [title, _sample_shape(shapes.get(Entry(node))), _count(sizes)]
        previous = [
            e.node.name for e in _shown_inputs(node) if e.node.op or e.node.name not in hidden
        ]
        for first, name in zip_longest([cells], previous):
            print_row([*(first or ["", "", ""]), name or ""])
        print(("=" if node is layers[-1] else "_") * line_length)
    print(f"Total params: {_count(counted)}")
    print("_" * line_length)


def plot_network(
    symbol: Symbol,
    title: str = "plot",
    save_format: str = "pdf",
    shape: Mapping[str, Sequence[int]] | None = None,
    dtype: Mapping[str, Any] | None = None,
    node_attrs: Mapping[str, str] | None = None,
    hide_weights: bool = True,
) -> Any:
    """A `graphviz.Digraph` of the network, which a notebook shows and `.render()` saves.

    With the inputs' `shape` or `dtype`, edges show those of their values. `node_attrs` are Graphviz
    attributes for every node. Rendering needs Graphviz's `dot` program.
    """
    nodes = _nodes(symbol)
    graphviz = require("graphviz", "viz")
    shapes = {} if shape is None else infer_shapes(nodes, given_shapes(shape))
    dtypes = {} if dtype is None else infer_dtypes(nodes, dtype)
    hidden = parameter_names(nodes) - set(shape or ()) if hide_weights else set()
    # Numbers and not names, which need not be unique and in which Graphviz reads ":" as a port.
    ids = {node: str(i) for i, node in enumerate(nodes) if node.op or node.name not in hidden}
    drawing = graphviz.Digraph(name=graphviz.escape(title), format=save_format)
    drawing.attr(rankdir="BT")
    for node, identifier in ids.items():
        lines = [graphviz.escape(printable(line)) for line in _caption(node)]
        colour = _COLOURS.get(node.op.name, _OTHER_COLOUR) if node.op else _VARIABLE_COLOUR
        look = {"shape": "box" if node.op else "oval", "style": "filled", "fillcolor": colour}
        look["label"] = graphviz.nohtml(r"\n".join(lines))
        drawing.node(identifier, **{**look, **(node_attrs or {})})
        for entry in _shown_inputs(node):
            if entry.node in ids:
                notes = _sample_shape(shapes.get(entry)), str(dtypes.get(entry, ""))
                drawing.edge(ids[entry.node], identifier, label=" ".join(notes).strip() or None)
    return drawing


def _nodes(symbol: Symbol) -> list[Node]:
    if not isinstance(symbol, Symbol):
        raise BadType(f"symbol is a {type(symbol).__name__}, expected a Symbol")
    return topological(symbol._heads)


def _shown_inputs(node: Node) -> list[Entry]:
    """Codes and their range are one tensor."""
    op = node.op
    if not isinstance(op, Quantized):
        return list(node.inputs)
    named, ranges = zip(op.input_names(), node.inputs), op.range_names()
    return [x for name, x in named if name not in ranges or not isinstance(x.node.op, Quantized)]


def _caption(node: Node) -> list[str]:
    if node.op is None:
        return [node.name]
    settings = [f"{key}={node.attrs[key]}" for key in _SHOWN_ATTRIBUTES if key in node.attrs]
    return [node.name, node.op.name, *settings]


def _sample_shape(shape: Shape | None) -> str:
    return "x".join(map(str, shape[1:])) if shape and is_known(shape[1:]) else ""


def _count(shapes: Sequence[Shape | None]) -> str:
    sizes = [math.prod(shape) for shape in shapes if shape is not None and is_known(shape)]
    return str(sum(sizes)) if len(sizes) == len(shapes) else "?"


explain_missing(globals())
