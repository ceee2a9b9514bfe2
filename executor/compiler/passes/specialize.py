"""From a symbol's nodes to a graph with shapes and dtypes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache

from addback.core.errors import MXNetError, blame
from addback.core.memory import check_dense_fit
from addback.core.spec import Spec
from addback.executor.compiler.graph import Graph, Port, Task, Value, new_task, store_task
from addback.executor.nodes.inference import infer_dtypes, infer_shapes
from addback.executor.nodes.node import Entry, label, topological
from addback.ops.composite import Composite
from addback.ops.lowering.choice import check_library


def specialize(heads: Sequence[Entry], variables: Mapping[str, Spec]) -> Graph:
    """Check the variables' shapes and dtypes against the symbol, and type every value."""
    return specialize_entries(heads, variables)[0]


def specialize_entries(
    heads: Sequence[Entry], variables: Mapping[str, Spec]
) -> tuple[Graph, Mapping[Entry, Value]]:
    """Also the value of each entry. A composite's node has many tasks, so order does not tell."""
    nodes = topological(heads)
    if sized := next((node for node in nodes if node.op and node.op.sized_by_values), None):
        raise MXNetError(
            f"{label(sized)}: its shape depends on values, which bind, simple_bind and Gluon's "
            "blocks allow, and nothing else"
        )
    shapes = infer_shapes(nodes, {name: spec.shape for name, spec in variables.items()})
    dtypes = infer_dtypes(nodes, {name: spec.dtype for name, spec in variables.items()})
    spec_of = cache(Spec)  # most values share theirs with others
    named = {
        name: Value(spec if spec.is_sparse else spec_of(spec.shape, spec.dtype))
        for name, spec in variables.items()
    }
    values: dict[Entry, Value] = {}
    tasks: list[Task] = []
    for node in nodes:
        op = node.op
        if op is None:
            values[Entry(node)] = named[node.name]
            continue
        entries = [Entry(node, index) for index in range(len(op.result_names()))]
        inputs = tuple(values[entry] for entry in node.inputs)
        if isinstance(op, Composite):
            with blame(op.culprit(node.name)):
                values.update(zip(entries, _add_parts(tasks, op, node.name, inputs)))
            continue
        specs = [spec_of(shapes[entry], dtypes[entry]) for entry in entries]
        with blame(op.culprit(node.name)):
            specs = op.with_storage([x.spec for x in inputs], specs)
            if any(x.spec.is_sparse for x in inputs):
                check_dense_fit(specs, "its result is dense")
        outputs = tuple(map(Value, specs))
        values.update(zip(entries, outputs))
        if not node.inputs and 0 in op.own_shape:  # inferred sizes
            op = op.replace(shape=shapes[entries[0]])
        library = node.attrs.get("__library__")
        if library is not None:
            with blame(op.culprit(node.name)):
                check_library(library)
        tasks.append(Task(op.with_own_state(), node.name, inputs, outputs, library))
    tasks += [store_task(e.node.name, values[e], Port("output", i)) for i, e in enumerate(heads)]
    return Graph(tasks, {value: Port("variable", name) for name, value in named.items()}), values


def _add_parts(tasks: list[Task], op: Composite, name: str, inputs: Sequence[Value]) -> list[Value]:
    parts, outputs, _ = op.expansion([x.spec for x in inputs])
    values = list(inputs)
    for part, operands, _ in parts:
        tasks.append(new_task(part.with_own_state(), name, [values[x.number] for x in operands]))
        values += tasks[-1].outputs
    return [values[y.number] for y in outputs]


def in_mode(graph: Graph, training: bool) -> Graph:
    """The graph as it runs in training or in inference."""
    tasks = []
    for task in graph.tasks:
        op = task.op.in_mode(training)
        if op is not task.op:  # its hidden outputs may differ
            visible = task.outputs[: len(op.output_names())]
            hidden = new_task(op, task.name, task.inputs).outputs[len(visible) :]
            task = task._replace(op=op, outputs=visible + hidden)
        tasks.append(task)
    return graph._replace(tasks=tasks)
