"""From a symbol to ONNX nodes, by the table of rules."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

import numpy as np

from addback.core.errors import MXNetError
from addback.core.spec import Spec
from addback.core.types import Array, DType, Shape
from addback.executor.compiler.graph import Graph, Task, Value
from addback.executor.compiler.passes.specialize import specialize
from addback.executor.nodes.inference import infer_dtypes, infer_shapes
from addback.executor.nodes.node import Entry, topological
from addback.executor.nodes.propagation import listing
from addback.onnx import _rules  # noqa: F401 (it fills RULES)
from addback.onnx._builder import RULES, Builder, Refused, Tensor, integers
from addback.ops.definitions.quantized.quantized import Quantized

# Their rules take the shape from the result, so that attribute may follow a dynamic size.
_SHAPED_BY_RESULT = ("_reshape_exact", "_zeros", "_ones", "_full")


class FixedSizes(MXNetError):
    """The graph cannot be exported with the dynamic axes that were asked for."""


def convert(
    heads: Sequence[Entry],
    stored: Mapping[str, Array],
    shapes: Mapping[str, Shape],
    dtypes: Mapping[str, DType],
    dynamic: Mapping[str, Collection[int]],
) -> tuple[Builder, list[Tensor]]:
    """The nodes, and the outputs. `dynamic` has the axes of each input that may take any size."""
    graphs = [_typed(heads, stored, shapes, dtypes)]
    if any(dynamic.values()):
        # Typing the graph for other sizes shows which shapes and attributes follow them.
        for factor in (2, 3, 0.5):
            resized = {
                name: tuple(
                    math.ceil(n * factor) if axis in dynamic[name] else n
                    for axis, n in enumerate(shape)
                )
                for name, shape in shapes.items()
            }
            if len(graphs) < 3 and resized != shapes:
                with suppress(MXNetError):
                    graphs.append(_typed(heads, stored, resized, dtypes))
        if len(graphs) == 1:
            raise FixedSizes("the graph takes no other sizes for the axes that should be dynamic")
    g = Builder(is_dynamic=len(graphs) > 1)
    g.constants.update(stored)
    tensors: dict[Value, Tensor] = {}
    for values in zip(*(graph.sources for graph in graphs)):
        name = str(graphs[0].sources[values[0]].key)
        tensors[values[0]] = Tensor(name, values[0].dtype, [x.shape for x in values])
    by_name = {x.name: x for x in tensors.values()}
    g.inputs = [by_name[name] for name in shapes]

    outputs = []
    problems: dict[str, list[str]] = {}
    # They are refused as a whole, since their parts' names would mean nothing to a user.
    quantized = {x.name: x.op.name for x in topological(heads) if isinstance(x.op, Quantized)}
    for node, operator in quantized.items():
        problems.setdefault(operator, []).append(node)
    for tasks in zip(*(graph.tasks for graph in graphs)):
        task = tasks[0]
        _check_alike(tasks)
        inputs = [tensors[x] for x in task.inputs]
        results = [
            Tensor("", values[0].dtype, [y.shape for y in values])
            for values in zip(*(t.outputs for t in tasks))
        ]
        tensors.update(zip(task.outputs, results))
        if task.store:
            outputs.append(inputs[0])
            continue
        if task.name in quantized:
            continue
        g.scope, g.result = task.name, results[0]
        try:
            for result, name in zip(results, _add(g, task, inputs)):
                result.name = name
        except Refused as reason:
            problems.setdefault(f"{task.op.name} {reason}".strip(), []).append(task.name)
    if problems:
        found = [f"{what} (in {listing(names, 3)})" for what, names in problems.items()]
        advice = ["export the float32 graph that this one was quantized from"] * bool(quantized)
        raise MXNetError(f"cannot export to ONNX: {'; '.join(found + advice)}")
    return g, outputs


def _typed(
    heads: Sequence[Entry],
    stored: Mapping[str, Array],
    shapes: Mapping[str, Shape],
    dtypes: Mapping[str, DType],
) -> Graph:
    nodes = topological(heads)
    shape_of = infer_shapes(nodes, {n: x.shape for n, x in stored.items()} | dict(shapes))
    dtype_of = infer_dtypes(nodes, {n: x.dtype for n, x in stored.items()} | dict(dtypes))
    variables = [Entry(node) for node in nodes if node.op is None]
    return specialize(heads, {x.node.name: Spec(shape_of[x], dtype_of[x]) for x in variables})


def _check_alike(tasks: Sequence[Task]) -> None:
    """Refuse a task that is another one for other sizes, as the parts of a composite may be."""
    forms = {
        (
            t.name,
            t.store,
            t.op.name if t.op.name in _SHAPED_BY_RESULT else t.op.key,
            len(t.outputs[0].shape),
        )
        for t in tasks
    }
    if len(forms) > 1:
        raise FixedSizes(f"node {tasks[0].name!r} can be exported only with static shapes")


def _add(g: Builder, task: Task, inputs: Sequence[Tensor]) -> list[str]:
    op, result = task.op, g.result
    is_fixed = len(set(result.shapes)) == 1
    if is_fixed and _folds(g, task, inputs):
        value = op.reference(*(g.constants[x.name] for x in inputs))
        return [g.name(np.asarray(value, result.dtype).reshape(result.shapes[0]))]
    if op.name not in RULES:
        raise Refused
    made = RULES[op.name](g, op, *inputs)
    names = [made] if isinstance(made, str) else list(made)
    if is_fixed and result.shapes[0] == (1,):  # what MXNet gives where ONNX has a scalar
        names = [g("Reshape", name, integers([1])) for name in names]
    return names


def _folds(g: Builder, task: Task, inputs: Sequence[Tensor]) -> bool:
    """Whether it only makes or rearranges constants, and so is computed now."""
    op = task.op
    rearranges = op.is_view or op.name in ("_rnn_param_concat", "Concat", "Cast", "transpose")
    makes = op.name in ("_arange", "_linspace", "_eye")
    return (rearranges or makes) and all(x.name in g.constants for x in inputs)
