"""Merging tasks that one kernel can run, by a table of rewrites."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from addback.executor.compiler.graph import Graph, Task, Value
from addback.executor.compiler.rewrites import chains, epilogues, idioms, integer
from addback.executor.compiler.rewrites.producers import Producers, Rewrite
from addback.ops.definitions.shape.views import Copy


class Row(NamedTuple):
    rewrite: Rewrite
    has_gradient: bool = False  # what it makes can be differentiated
    displaces_onednn: bool = False  # it takes work from oneDNN, even if that is preferred


# The first row that applies wins, and the new task is tried again.
REWRITES = (
    Row(idioms.hard_swish, has_gradient=True),
    Row(idioms.attention, displaces_onednn=True),
    Row(integer.after_integer_layer, has_gradient=True),
    Row(epilogues.after_convolution),
    Row(epilogues.after_dense, displaces_onednn=True),
    Row(epilogues.after_norm, has_gradient=True),
    Row(epilogues.merged_addition),
)


def fuse(graph: Graph, has_backward: bool, is_native: bool) -> Graph:
    """Before `differentiate`. A value with a second reader, or an output, is never fused away."""
    rows = [row for row in REWRITES if row.has_gradient or not has_backward]
    rewrites = [row.rewrite for row in rows if is_native or not row.displaces_onednn]
    return graph._replace(tasks=_rewritten(_without_copies(graph.tasks), rewrites))


def join_formulas(graph: Graph) -> Graph:
    """After `differentiate`, when it is known which values backward reads."""
    return graph._replace(tasks=_rewritten(graph.tasks, [chains.chain]))


def _rewritten(tasks: Sequence[Task], rewrites: Sequence[Rewrite]) -> list[Task]:
    producers = Producers(tasks)
    for task in tasks:
        while is_free := producers.is_free(task):
            new = next(filter(None, (rewrite(task, producers) for rewrite in rewrites)), None)
            if new is None:
                break
            producers.replace(task, new)
            task = new
        producers.add(task, is_free)
    return producers.tasks()


def _without_copies(tasks: Sequence[Task]) -> list[Task]:
    """Outside training a Dropout is a copy, which would stand between a layer and its follower."""
    originals: dict[Value, Value] = {}
    produced: set[Value] = set()
    kept = []
    for task in tasks:
        if not originals.keys().isdisjoint(task.inputs):
            task = task._replace(inputs=tuple(originals.get(x, x) for x in task.inputs))
        if type(task.op) is Copy and not task.store and task.inputs[0] in produced:
            originals[task.outputs[0]] = task.inputs[0]
        else:
            produced.update(task.outputs)
            kept.append(task)
    return kept
