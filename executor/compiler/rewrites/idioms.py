"""Operators that MXNet lacks, and that graphs therefore spell out: hard swish and attention."""

from __future__ import annotations

import math

from addback.core.types import FLOAT32
from addback.executor.compiler.graph import Task, Value
from addback.executor.compiler.rewrites.producers import Producers
from addback.ops.definitions.elementwise import arithmetic
from addback.ops.definitions.elementwise.elementary import DivSqrtDim
from addback.ops.definitions.elementwise.hard_swish import HardSwish
from addback.ops.definitions.elementwise.unary import Clip
from addback.ops.definitions.linalg.attention import Scores, WeightedValues
from addback.ops.definitions.linalg.batched import BatchDot
from addback.ops.definitions.nn.fused_attention import FusedAttention
from addback.ops.definitions.nn.softmax import AnySoftmax

MAX_ATTENDED = 1 << 13  # positions, or the size of a head: the kernel adds them in one float32 sum


def hard_swish(task: Task, producers: Producers) -> Task | None:
    """x * clip(x + 3, 0, 6) / 6, with the division before or after the product."""
    product = producers.sole(task.inputs[0]) if _is_sixth(task) else task
    if not product or not isinstance(product.op, arithmetic.ElemwiseMul | arithmetic.BroadcastMul):
        return None
    for x, other in (product.inputs, product.inputs[::-1]):
        gate = producers.sole(other)
        if product is task:
            gate = producers.sole(gate.inputs[0]) if gate and _is_sixth(gate) else None
        if gate and isinstance(gate.op, Clip) and (gate.op.a_min, gate.op.a_max) == (0, 6):
            shift = producers.sole(gate.inputs[0])
            is_shift = (
                shift and isinstance(shift.op, arithmetic.PlusScalar) and shift.op.scalar == 3
            )
            if shift and is_shift and shift.inputs[0] is x:
                return Task(HardSwish(), task.name, (x,), task.outputs)
    return None


def attention(task: Task, producers: Producers) -> Task | None:
    """A product, perhaps a scale, a softmax along the rows, and their product with the values."""
    if isinstance(task.op, WeightedValues):
        values, weights = task.inputs
    elif isinstance(task.op, BatchDot) and not task.op.transpose_a:
        weights, values = task.inputs
    else:
        return None
    softmax = producers.sole(weights)
    if (
        not softmax
        or not isinstance(softmax.op, AnySoftmax)
        or not _is_along_rows(softmax.op, weights)
    ):
        return None
    scores = producers.sole(softmax.inputs[0])
    scale = _scale(scores) if scores else None
    scores = producers.sole(scores.inputs[0]) if scores and scale is not None else scores
    # Both products must stack their matrices alike.
    if not scores or not isinstance(
        scores.op, Scores if isinstance(task.op, WeightedValues) else BatchDot
    ):
        return None
    if getattr(scores.op, "heads", 1) != getattr(task.op, "heads", 1):
        return None
    if max(weights.shape[-1], *scores.inputs[0].shape[-2:]) > MAX_ATTENDED:
        return None
    op = FusedAttention(scores=scores.op, scale=scale or 1.0, softmax=softmax.op, weighing=task.op)
    return Task(op, task.name, (*scores.inputs, values, *softmax.inputs[1:]), task.outputs)


def _is_along_rows(op: AnySoftmax, data: Value) -> bool:
    is_last = op.axis % len(data.shape) == len(data.shape) - 1
    return (
        op.name == "softmax"
        and is_last
        and 1e-30 < op.divisor < 1e30
        and op.dtype in (None, FLOAT32)
    )


def _scale(task: Task) -> float | None:
    """What a task multiplies its input by, if that is all it does and the factor is ordinary."""
    if isinstance(task.op, DivSqrtDim):
        return 1 / math.sqrt(task.inputs[0].shape[-1])
    if not isinstance(task.op, arithmetic.MulScalar | arithmetic.DivScalar):
        return None
    if not 1e-30 < abs(task.op.scalar) < 1e30:
        return None
    return task.op.scalar if isinstance(task.op, arithmetic.MulScalar) else 1 / task.op.scalar


def _is_sixth(task: Task) -> bool:
    return math.isclose(_scale(task) or 0, 1 / 6, rel_tol=1e-7)
