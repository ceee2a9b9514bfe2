"""What may follow an `IntegerLayer` within its kernel, so that no float32 tensor is written.

In this order, and each optional: an activation, a residual of codes, a clamp, and rescalings.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback.core.types import FLOAT32
from addback.executor.compiler.graph import Task, Value
from addback.executor.compiler.rewrites.producers import Producers
from addback.ops.definitions.elementwise.arithmetic import ElemwiseAdd
from addback.ops.definitions.nn.fused import clamp_limits, has_slopes
from addback.ops.definitions.quantized.codes import BYTES, Rescale
from addback.ops.definitions.quantized.integer import IntegerLayer


def after_integer_layer(task: Task, producers: Producers) -> Task | None:
    first = producers.sole(task.inputs[0]) if task.inputs else None
    if first is None or not isinstance(first.op, IntegerLayer):
        return None
    changes, operands = _changes(first.op, task, producers)
    if not changes:
        return None
    return Task(first.op.replace(**changes), first.name, (*first.inputs, *operands), task.outputs)


def _changes(
    layer: IntegerLayer, task: Task, producers: Producers
) -> tuple[dict[str, Any], Sequence[Value]]:
    """What `task` sets in the layer before it, if it may follow that, and its further inputs."""
    op = task.op
    # Rounding to 8 bits is a part of the result. Rounding to 32 is less than a float32's.
    if isinstance(op, Rescale) and not op.rectifies and layer.dtype not in BYTES:
        return {"factors": layer.factors + 1, "dtype": op.dtype}, task.inputs[1:]
    if layer.factors or layer.dtype != FLOAT32 or layer.outer:
        return {}, ()
    if layer.adds_residual:
        return {"outer": op} if clamp_limits(op) else {}, ()
    if isinstance(op, ElemwiseAdd):
        other = producers.of(task.inputs[1])
        if other and isinstance(other.op, Rescale) and other.inputs[0].dtype in BYTES:
            return {} if other.op.rectifies else {"adds_residual": True}, other.inputs
    is_activation = clamp_limits(op) or (has_slopes(op) and len(task.inputs) == 1)
    return {"inner": op} if is_activation and not layer.inner else {}, ()
