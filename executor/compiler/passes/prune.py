"""Dropping what nobody reads."""

from __future__ import annotations

from addback.executor.compiler.graph import Graph, Value


def prune(graph: Graph) -> Graph:
    """Keep the tasks that feed a store or update an input."""
    needed: set[Value] = set()
    kept = []
    for task in reversed(graph.tasks):
        if task.store or task.op.updates or not needed.isdisjoint(task.outputs):
            needed.update(task.reads())
            kept.append(task)
    return Graph(kept[::-1], {v: port for v, port in graph.sources.items() if v in needed})
