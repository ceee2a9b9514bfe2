"""Appending the backward pass to a graph."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from addback.core.errors import blame
from addback.core.spec import DENSE
from addback.executor.compiler.graph import Graph, Port, Task, Value, new_task, store_task
from addback.ops.definitions.elementwise.arithmetic import ElemwiseAdd
from addback.ops.gradient import Namespace, gradient_targets, input_gradients
from addback.ops.operator import Op


def dependent_values(graph: Graph, wanted: Collection[str]) -> set[Value]:
    """The `wanted` variables, and the values from which a gradient can flow to one of them."""
    depends = {value for value, port in graph.sources.items() if port.key in wanted}
    for task in graph.tasks:
        if any(task.inputs[i] in depends for i in gradient_targets(task.op)):
            depends.update(task.outputs)
    return depends


def gradient_stypes(graph: Graph, wanted: Collection[str]) -> dict[str, str]:
    """A gradient is sparse if all its contributions are of one sparse type."""
    found: dict[str, set[str]] = {name: set() for name in wanted}
    for task in differentiate(graph, wanted).tasks:
        if task.store and task.is_backward:
            found[str(task.store.key)].add(task.inputs[0].spec.stype)
    return {name: stypes.pop() if len(stypes) == 1 else DENSE for name, stypes in found.items()}


def differentiate(graph: Graph, wanted: Collection[str]) -> Graph:
    """The graph, followed by tasks that store the gradients of the `wanted` variables.

    A variable gets one store for each contribution. Those to another value are merged by a chain
    of additions, each right after its contribution, which lowering then turns into kAddTo.
    """
    variables = {
        value: str(port.key) for value, port in graph.sources.items() if port.key in wanted
    }
    depends = dependent_values(graph, wanted)

    tasks, sources = list(graph.tasks), dict(graph.sources)
    grads: dict[Value, Value] = {}
    current: Task  # the forward task that is being differentiated

    def apply(op: Op, inputs: Sequence[Value]) -> Sequence[Value]:
        task = new_task(op, f"{current.name}_backward", inputs, current)
        tasks.append(task._replace(is_backward=True))
        return task.outputs

    def contribute(value: Value, grad: Value) -> None:
        if value in variables:
            name = variables[value]
            tasks.append(store_task(f"{name}_gradient", grad, Port("gradient", name)))
        elif value in grads:
            (grad,) = apply(ElemwiseAdd(), (grads[value], grad))
            tasks[-1] = tasks[-1]._replace(merges=True, library=None)
        grads[value] = grad

    F = Namespace(apply)
    for current in reversed(graph.tasks):
        if current.store is not None:
            head = Value(current.inputs[0].spec)
            sources[head] = Port("head", current.store.key)
            found: Sequence[Value | None] = [head]
        elif any(y in grads for y in current.outputs):
            needed = [x in depends for x in current.inputs]
            incoming = [grads.get(y) for y in current.outputs]
            with blame(current.op.culprit(current.name)):
                found = input_gradients(
                    F, current.op, current.inputs, current.outputs, incoming, needed
                )
        else:
            continue
        for value, grad in zip(current.inputs, found):
            if grad is not None and value in depends:
                contribute(value, grad)
    for value in [value for value in variables if value not in grads]:
        current = store_task(variables[value], value, Port("gradient", variables[value]))
        contribute(value, F.zeros_like(value) if value.spec.is_sparse else F.zeros(value))
    return Graph(tasks, sources)
