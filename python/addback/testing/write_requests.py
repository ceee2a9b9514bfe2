"""`check_write_requests`."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

import numpy as np

from addback.core import settings
from addback.core.errors import MXNetError, blame
from addback.core.randomness import generator
from addback.executor.nodes.node import topological
from addback.executor.symbol.creation import var
from addback.executor.symbol.symbol import Symbol, apply
from addback.ndarray.autograd.tape import modes
from addback.ndarray.custom.definition import PROPERTIES
from addback.ndarray.custom.operator import Custom
from addback.ops.registry import REGISTRY, find
from addback.testing.combinations import Combinations
from addback.testing.comparison import has_no_finite_value
from addback.testing.drawing import draw_inputs
from addback.testing.graph_sample import GraphSample
from addback.testing.report import Report

_UNWRITTEN = (
    "A custom operator's outputs and gradients start as NaN in this check (integers as 113). Under "
    'the request "write" it must overwrite every element, and neither skip nor add to any.'
)


def check_write_requests(
    symbol_or_operator: Symbol | str,
    inputs: Mapping[str, Any],
    *,
    attrs: Mapping[str, Any] | None = None,
    tolerance: float | None = None,
    seed: int = 0,
) -> int:
    """Run a graph or an operator under every write request, layout, storage type and library.

    Returns the number of combinations tried. If any differs from the NumPy reference, raises
    AssertionError with a table of all that do.

    An operator is given by its name, or a custom one by its `op_type`, with its `attrs`. `inputs`
    maps names to arrays, or to shapes as tuples; values that are not given are drawn from `seed`.
    `tolerance` is relative to the largest element of each result, and absolute below 1. By default
    it is 1e-2 if the graph holds float16, 1e-4 for float32 and 1e-10 for float64.
    """
    if not isinstance(inputs, Mapping):
        raise MXNetError(f"inputs is a {type(inputs).__name__}, expected a dict by input name")
    if tolerance is not None and not (isinstance(tolerance, Real) and 0 <= tolerance < math.inf):
        raise MXNetError(f"tolerance is {tolerance!r}, expected a finite number, 0 or more")
    if not isinstance(seed, Integral) or seed < 0:
        raise MXNetError(f"seed is {seed!r}, expected an integer, 0 or more")
    symbol = _as_symbol(symbol_or_operator, attrs or {}, len(inputs))
    values, report = draw_inputs(symbol, inputs, seed), Report()
    np_shape = settings.current.settings.np_shape
    with _random_stream_kept(), modes(recording=False):
        for training in (True, False):
            _try_all(GraphSample(symbol, values, training, tolerance, np_shape), report)
    if report:
        failure = AssertionError(str(report))
        if any(isinstance(node.op, Custom) for node in topological(symbol._heads)):
            failure.add_note(_UNWRITTEN)
        raise failure
    return report.tried


def _try_all(graph: GraphSample, report: Report) -> None:
    for name, output in zip(graph.symbol().list_outputs(), graph.outputs):
        if has_no_finite_value(output):
            raise MXNetError(f"{name!r} has no finite value on these inputs; give other arrays")
    for name, sample in graph.operators():
        if graph.training or sample.op.uses_mode:
            each = Combinations(sample)
            report.run(
                sample.op.culprit(name),
                sample,
                [*each.requests(), *each.aliasing(), *each.sparse_calls()],
            )
    whole = Combinations(graph)
    runs = whole.gradients() if graph.gradients else whole.forward()
    report.run("graph", graph, runs, graph.gradients)
    results = *graph.inputs, *graph.outputs, *graph.gradients.values()
    if graph.gradients and all(np.isfinite(x).all() for x in results):  # see `sparse_calls`
        report.run("graph", graph, whole.sparse_gradients(), graph.gradients)


def _as_symbol(given: Any, attrs: Mapping[str, Any], input_count: int) -> Symbol:
    if isinstance(given, Symbol):
        if attrs:
            raise MXNetError("attrs is for an operator; a symbol has its attributes already")
        return given
    if not isinstance(given, str):
        raise MXNetError(f"expected a Symbol or an operator's name, got a {type(given).__name__}")
    operator = given
    if given in PROPERTIES and given not in REGISTRY:
        operator, attrs = "Custom", {**attrs, "op_type": given}
    elif given in PROPERTIES:
        raise MXNetError(
            f"{given!r} names a custom operator and a built-in one; pass a Symbol of the one meant"
        )
    cls = find(operator)
    with blame(given):
        op = cls.parse({cls.variadic: input_count, **attrs} if cls.variadic else attrs)
    return apply(operator, tuple(map(var, op.input_names())), {**attrs, "name": given}, given)


@contextmanager
def _random_stream_kept() -> Iterator[None]:
    state = generator().bit_generator.state
    try:
        yield
    finally:
        generator().bit_generator.state = state
