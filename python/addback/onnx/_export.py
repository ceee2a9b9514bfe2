"""`export_model`, and the reading of its arguments."""

from __future__ import annotations

import logging
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from addback import ndarray, symbol
from addback._formats.parameter_files import untagged
from addback._support.graph_roles import forward_inputs
from addback.core.errors import MXNetError
from addback.core.extras import require
from addback.core.files import FilePath
from addback.core.types import Array, Shape
from addback.executor.nodes.composition import variable_node
from addback.executor.nodes.node import Entry, topological
from addback.executor.nodes.propagation import listing
from addback.executor.symbol.symbol import Symbol
from addback.onnx._convert import convert
from addback.onnx._file import write


def export_model(
    sym: Symbol | FilePath,
    params: Any,
    in_shapes: Any = None,
    in_types: Any = np.float32,
    onnx_file_path: FilePath = "model.onnx",
    verbose: bool = False,
    dynamic: bool = False,
    dynamic_input_shapes: Any = None,
    run_shape_inference: bool = False,
    input_type: Any = None,
    input_shape: Any = None,
) -> FilePath:
    """Write a graph's inference as an ONNX file, and return `onnx_file_path`.

    `sym` is a symbol or its file. `params` is a file, a dict, or a list of dicts. The inputs are
    the other variables, but for labels. `in_shapes`, `in_types` and `dynamic_input_shapes` are
    lists in their order, or dicts by name; one dtype serves for all. With `dynamic`, an axis that
    is None in `dynamic_input_shapes` takes any size. `input_type` and `input_shape` are old names.
    """
    require("onnx", "onnx")
    graph = symbol.load_json(sym.tojson()) if isinstance(sym, Symbol) else symbol.load(sym)
    labels = _cut_labels(graph)
    variables = [name for name in graph.list_inputs() if name not in labels]
    stored = _parameters(params, set(variables))
    names = [name for name in variables if name not in stored]

    given = _by_name("in_shapes", in_shapes if input_shape is None else input_shape, names)
    shapes = {name: _shape(name, shape) for name, shape in given.items()}
    types = in_types if input_type is None else input_type
    if not isinstance(types, list | tuple | Mapping):
        types = [types] * len(names)
    dtypes = {name: np.dtype(x) for name, x in _by_name("in_types", types, names).items()}
    patterns = _by_name("dynamic_input_shapes", dynamic_input_shapes, names) if dynamic else shapes
    free = {name: _free_axes(name, patterns[name], shapes[name]) for name in names}

    g, outputs = convert(graph._heads, stored, shapes, dtypes, free)
    titles = graph.list_outputs()
    titles = [name if titles.count(name) == 1 else f"{name}#{i}" for i, name in enumerate(titles)]
    write(onnx_file_path, g, dict(zip(titles, outputs)), free, run_shape_inference)
    if verbose:
        logging.info("Exported the inputs %s and outputs %s to %s", names, titles, onnx_file_path)
    return onnx_file_path


def _cut_labels(graph: Symbol) -> set[str]:
    """Put a new variable in the place of each label that inference ignores. Returns their names."""
    names = set()
    for position, node in enumerate(topological(graph._heads)):
        if len(kept := forward_inputs(node)) < len(node.inputs):
            names.add(name := f"{node.name}_unread_label{position}")
            node.inputs = (*kept, Entry(variable_node(name, {})))
    return names


def _parameters(params: Any, wanted: set[str]) -> dict[str, Array]:
    if isinstance(params, str | os.PathLike):
        params = ndarray.load(params)
    found = {}
    for group in params if isinstance(params, list | tuple) else [params]:
        if not isinstance(group, Mapping):
            raise MXNetError(f"params holds a {type(group).__name__}, expected arrays by name")
        for key, value in group.items():
            if (name := untagged(key)) in wanted:
                found[name] = value if isinstance(value, np.ndarray) else value.asnumpy()
    return found


def _by_name(argument: str, given: Any, names: Sequence[str]) -> dict[str, Any]:
    if isinstance(given, Mapping) and set(given) == set(names):
        return {name: given[name] for name in names}
    if isinstance(given, list | tuple) and len(given) == len(names):
        return dict(zip(names, given))
    raise MXNetError(
        f"{argument} is {given!r}, expected an entry for each variable that params lacks: "
        f"{listing(names)}"
    )


def _shape(name: str, given: Any) -> Shape:
    if np.ndim(given) != 1 or not all(isinstance(n, int | np.integer) and n > 0 for n in given):
        raise MXNetError(f"the shape of {name!r} is {given!r}, expected positive sizes")
    return tuple(map(int, given))


def _free_axes(name: str, pattern: Sequence[Any], shape: Shape) -> list[int]:
    free = [axis for axis, n in enumerate(pattern) if n is None or isinstance(n, str)]
    if len(pattern) != len(shape) or any(
        n != pattern[axis] for axis, n in enumerate(shape) if axis not in free
    ):
        raise MXNetError(f"the dynamic shape of {name!r} is {pattern}, which does not fit {shape}")
    return free
