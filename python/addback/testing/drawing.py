"""Values for a graph's variables, from the shapes and arrays that a user gives."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from addback._support.graph_roles import label_names, parameter_names
from addback.core.errors import MXNetError
from addback.core.types import Array, DType, Shape, as_dtype
from addback.executor.nodes.inference import given_shapes, infer_dtypes, infer_shapes
from addback.executor.nodes.node import Entry, topological
from addback.executor.nodes.propagation import check_names
from addback.executor.symbol.symbol import Symbol
from addback.ndarray import NDArray


def draw_inputs(symbol: Symbol, given: Mapping[str, Any], seed: int) -> dict[str, Array]:
    """The arrays in `given`, and random ones for its shapes and for the other variables."""
    nodes = topological(symbol._heads)
    variables = {node.name: Entry(node) for node in nodes if node.op is None}
    check_names(given, variables, "input")
    arrays = {n: _as_array(n, x) for n, x in given.items() if not isinstance(x, tuple)}
    known = given_shapes({n: x for n, x in given.items() if n not in arrays})
    shapes = infer_shapes(nodes, known | {n: x.shape for n, x in arrays.items()})
    dtypes = infer_dtypes(nodes, {n: as_dtype(x.dtype) for n, x in arrays.items()})
    states, parameters = symbol.list_auxiliary_states(), parameter_names(nodes)
    labels = label_names(nodes, symbol._heads)
    rng = np.random.default_rng(seed)

    def draw(name: str, shape: Shape, dtype: DType) -> Array:
        if dtype.kind != "f":
            return np.array(rng.integers(0, 2, shape), dtype)
        if name in states:  # such as a variance
            return np.array(rng.uniform(0.5, 1.5, shape), dtype)
        if name in labels:
            return np.array(rng.uniform(0, 1, shape), dtype)
        # Weights that keep the size of their input, so that a deep graph does not saturate.
        fan_in = math.prod(shape[1:]) if name in parameters else 1
        bound = math.sqrt(3 / max(fan_in, 3))
        return np.array(rng.uniform(-bound, bound, shape), dtype)

    return {
        name: arrays[name] if name in arrays else draw(name, shapes[entry], dtypes[entry])
        for name, entry in variables.items()
    }


def _as_array(name: str, value: Any) -> Array:
    if isinstance(value, NDArray):
        return value.asnumpy()
    if not isinstance(value, np.ndarray):
        kind = type(value).__name__
        raise MXNetError(f"input {name!r} is a {kind}, expected an array or a shape as a tuple")
    return value
