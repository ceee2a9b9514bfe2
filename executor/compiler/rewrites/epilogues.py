"""What may follow a convolution, a FullyConnected or a BatchNorm within its kernel.

In this order, and each optional: a frozen BatchNorm, a residual, an activation.
"""

from __future__ import annotations

from typing import Any

from addback.executor.compiler.graph import Task, Value
from addback.executor.compiler.rewrites.producers import Producers
from addback.ops.definitions.elementwise.arithmetic import AddN, BroadcastAdd, ElemwiseAdd
from addback.ops.definitions.elementwise.hard_swish import HardSwish
from addback.ops.definitions.elementwise.unary import Clip
from addback.ops.definitions.linalg.dense import FullyConnected
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.nn.fused import (
    Fused,
    FusedConvolution,
    FusedDense,
    FusedNorm,
    clamp_limits,
    has_slopes,
    is_gelu,
)
from addback.ops.definitions.nn.normalization import BatchNorm


def after_convolution(task: Task, producers: Producers) -> Task | None:
    return _extended(FusedConvolution, task, producers)


def after_dense(task: Task, producers: Producers) -> Task | None:
    return _extended(FusedDense, task, producers)


def after_norm(task: Task, producers: Producers) -> Task | None:
    return _extended(FusedNorm, task, producers)


def merged_addition(task: Task, producers: Producers) -> Task | None:
    """An addition after a fused activation becomes kAddTo on its other operand."""
    if not _is_addition(task):
        return None
    earlier, later = sorted(task.inputs, key=producers.position)
    producer = producers.of(later)
    if producer is None or not isinstance(producer.op, FusedConvolution | FusedNorm):
        return None
    return task._replace(inputs=(earlier, later), merges=True)


def _extended(kind: type[Fused], task: Task, producers: Producers) -> Task | None:
    # Of two producers that one addition follows, the later gets it.
    followed = task.inputs if _is_addition(task) else task.inputs[:1]
    for value in sorted(followed, key=producers.position, reverse=True):
        first = producers.sole(value)
        fused = first and _as_fused(first)
        if first and isinstance(fused, kind) and (changes := _changes(fused, task, value)):
            inputs = (*first.inputs, *(x for x in task.inputs if x is not value))
            outputs = (task.outputs[0], *first.outputs[1:])
            return Task(fused.replace(**changes), first.name, inputs, outputs)
    return None


def _as_fused(task: Task) -> Fused | None:
    op = task.op
    if isinstance(op, Convolution):
        return FusedConvolution(convolution=op)
    if isinstance(op, FullyConnected):
        return FusedDense(dense=op)
    if isinstance(op, BatchNorm) and _is_channel_norm(task):
        return FusedNorm(norm=op)
    return op if isinstance(op, Fused) else None


def _changes(fused: Fused, task: Task, value: Value) -> dict[str, Any]:
    """What `task` sets in the fused operator that gives it `value`, if it may follow that."""
    if fused.activation is not None:
        return {}
    if _is_addition(task):
        return {} if fused.adds_residual else {"adds_residual": True}
    if _is_channel_norm(task):
        is_first = (
            isinstance(fused, FusedConvolution) and not fused.norm and not fused.adds_residual
        )
        return {"norm": task.op} if is_first and not task.op.updates else {}
    return {"activation": task.op} if _can_activate(fused, task, value) else {}


def _can_activate(fused: Fused, task: Task, value: Value) -> bool:
    op = task.op
    if isinstance(fused, FusedDense):
        return clamp_limits(op) is not None or is_gelu(op)
    if isinstance(fused, FusedConvolution) and has_slopes(op):
        return all(slopes.shape == value.shape[1:2] for slopes in task.inputs[1:])
    # The gradients of these need the sum before them, which is not kept.
    if isinstance(fused, FusedNorm) and fused.adds_residual and isinstance(op, Clip | HardSwish):
        return False
    return clamp_limits(op) is not None or isinstance(op, HardSwish)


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
