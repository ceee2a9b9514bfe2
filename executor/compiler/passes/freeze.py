"""Keeping the moving statistics of layers that are not trained."""

from __future__ import annotations

from collections.abc import Collection

from addback.executor.compiler.graph import Graph
from addback.executor.compiler.passes.differentiate import dependent_values
from addback.ops.definitions.nn.fused import FusedNorm
from addback.ops.definitions.nn.normalization import BatchNorm
from addback.ops.operator import Op


def freeze(graph: Graph, wanted: Collection[str]) -> Graph:
    """Give a momentum of 1 to each BatchNorm that depends on none of the `wanted` variables.

    MXNet moves the statistics in backward, which such a node lacks. So fixing the parameters of
    a network's first layers fixes their statistics too, and fine-tuning scripts rely on it.
    """
    depends = dependent_values(graph, wanted)
    tasks = [
        task._replace(op=_frozen(task.op)) if depends.isdisjoint(task.outputs) else task
        for task in graph.tasks
    ]
    return Graph(tasks, graph.sources)


def _frozen(op: Op) -> Op:
    if isinstance(op, FusedNorm):
        return op.replace(norm=_frozen(op.norm))
    return op.replace(momentum=1.0) if isinstance(op, BatchNorm) else op
