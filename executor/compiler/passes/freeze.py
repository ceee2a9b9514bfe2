"""Keeping the moving statistics of layers that are not trained."""

from __future__ import annotations

from collections.abc import Collection

from addback.executor.compiler.graph import Graph, Task
from addback.executor.compiler.passes.differentiate import dependent_values
from addback.ops.gradient import gradient_targets


def freeze(graph: Graph, wanted: Collection[str]) -> Graph:
    """Give a momentum of 1 to each BatchNorm that depends on none of the `wanted` variables.

    MXNet moves the statistics in backward, which such a node lacks. So fixing the parameters of
    a network's first layers fixes their statistics too, and fine-tuning scripts rely on it.
    """
    depends = dependent_values(graph, wanted)

    def frozen(task: Task) -> Task:
        trained = [i for i in gradient_targets(task.op) if task.inputs[i] in depends]
        return task._replace(op=task.op.frozen(trained))

    return Graph([frozen(task) if task.op.updates else task for task in graph.tasks], graph.sources)
