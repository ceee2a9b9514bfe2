"""Merging chains of tasks that one kernel can run, by a table of rewrites."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from addback.core.types import FLOAT32
from addback.executor.compiler.graph import Graph, Task, Value, count_reads
from addback.ops.definitions.elementwise.arithmetic import AddN, BroadcastAdd, ElemwiseAdd
from addback.ops.definitions.elementwise.unary import Clip
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.nn.fused import (
    Fused,
    FusedConvolution,
    FusedNorm,
    clamp_limits,
    has_slopes,
)
from addback.ops.definitions.nn.normalization import BatchNorm


class Link(NamedTuple):
    """A task that may follow: when it does, and what it sets in the fused operator."""

    accepts: Callable[[Fused, Task], bool]
    sets: Callable[[Task], dict[str, Any]]


class Rewrite(NamedTuple):
    """A first task, and the links that may follow it in this order. Each link is optional."""

    starts: Callable[[Task], Fused | None]
    links: Sequence[Link]
    is_differentiable: bool


def _is_channel_norm(task: Task) -> bool:
    op, rank = task.op, len(task.inputs[0].shape) if task.inputs else 0
    return (
        isinstance(op, BatchNorm)
        and not op.output_mean_var
        and 2 <= rank <= 5
        and op.axis % rank == 1
    )


def _is_addition(task: Task) -> bool:
    is_add = isinstance(task.op, ElemwiseAdd | BroadcastAdd | AddN) and len(task.inputs) == 2
    return is_add and task.inputs[0].shape == task.inputs[1].shape


def _can_activate(fused: Fused, task: Task) -> bool:
    if isinstance(fused, FusedConvolution) and has_slopes(task.op):
        return all(slopes.shape == task.inputs[0].shape[1:2] for slopes in task.inputs[1:])
    # The gradient of clip needs the sum before it, which is not kept.
    hides_sum = isinstance(fused, FusedNorm) and fused.adds_residual and isinstance(task.op, Clip)
    return clamp_limits(task.op) is not None and not hides_sum


_FROZEN_NORM = Link(
    lambda fused, task: _is_channel_norm(task) and not task.op.updates,
    lambda task: {"norm": task.op},
)
_RESIDUAL = Link(lambda fused, task: _is_addition(task), lambda task: {"adds_residual": True})
_ACTIVATION = Link(_can_activate, lambda task: {"activation": task.op})

REWRITES = (
    Rewrite(
        lambda task: (
            FusedConvolution(convolution=task.op) if isinstance(task.op, Convolution) else None
        ),
        (_FROZEN_NORM, _RESIDUAL, _ACTIVATION),
        is_differentiable=False,
    ),
    Rewrite(
        lambda task: FusedNorm(norm=task.op) if _is_channel_norm(task) else None,  # type: ignore[arg-type]
        (_RESIDUAL, _ACTIVATION),
        is_differentiable=True,
    ),
)


def fuse(graph: Graph, has_backward: bool) -> Graph:
    """A value that has a second reader, or is an output, ends a chain: it is never fused away."""
    tasks = list(graph.tasks)
    for rewrite in REWRITES:
        if rewrite.is_differentiable or not has_backward:
            tasks = _apply(rewrite, tasks)
    return graph._replace(tasks=tasks if has_backward else _merge_additions(tasks))


def _apply(rewrite: Rewrite, tasks: Sequence[Task]) -> list[Task]:
    reads = count_reads(tasks)
    reader = {value: index for index, task in enumerate(tasks) for value in task.reads()}
    # A fused task runs where its last part stood, which must not reorder the uses of a state.
    states = {task.inputs[i] for task in tasks for i in task.op.updates}
    contested = {state for state in states if reads[state] > 1}
    result: list[Task | None] = [*tasks]

    def is_free(index: int) -> bool:
        task = tasks[index]
        is_plain = task.library is None and all(x.dtype == FLOAT32 for x in task.inputs)
        return result[index] is task and is_plain and contested.isdisjoint(task.inputs)

    # Backwards, so that of two chains that end in one addition the later gets it.
    for first in reversed(range(len(tasks))):
        fused = rewrite.starts(tasks[first]) if is_free(first) else None
        if fused is None:
            continue
        last, inputs = first, list(tasks[first].inputs)
        for link in rewrite.links:
            value = tasks[last].outputs[0]
            if reads[value] != 1 or not is_free(reader[value]):
                break
            follower = tasks[reader[value]]
            if link.accepts(fused, follower) and (link is _RESIDUAL or follower.inputs[0] is value):
                fused = fused.replace(**link.sets(follower))
                inputs += [x for x in follower.inputs if x is not value]
                result[last], last = None, reader[value]
        if last != first:
            outputs = (tasks[last].outputs[0], *tasks[first].outputs[1:])
            result[last] = Task(fused, tasks[first].name, tuple(inputs), outputs)
    return [task for task in result if task is not None]


def _merge_additions(tasks: Sequence[Task]) -> list[Task]:
    """An addition after a fused activation becomes kAddTo on its other operand."""
    position: dict[Value, int] = {y: i for i, task in enumerate(tasks) for y in task.outputs}
    merged = []
    for task in tasks:
        if _is_addition(task) and task.library is None:
            earlier, later = sorted(task.inputs, key=lambda value: position.get(value, -1))
            if later in position and isinstance(tasks[position[later]].op, Fused):
                task = task._replace(inputs=(earlier, later), merges=True)
        merged.append(task)
    return merged
