"""LayerNorm over the last axis."""

from __future__ import annotations

from collections.abc import Sequence

from addback.core.types import Shape
from addback.ops.definitions.nn.layer_norm import LayerNorm
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors, native_step
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import plain


def _parameters(op: LayerNorm, data: Shape, threads: int) -> dict[str, object]:
    rows, channels, inner = op.blocks(data)
    require(inner == 1, "the axis is not the last")
    require(not op.output_mean_var, "it has no output_mean_var")
    return {"rows": rows, "channels": channels, "threads": threads, "eps": op.eps}


@kernel("native", LayerNorm)
def forward(op: LayerNorm, call: Call) -> Kernel:
    parameters = _parameters(op, call.outputs[0].shape, call.threads)
    emit = native_step("layer_norm", parameters, op.inputs, ["out"])
    takes = [plain(spec) for spec in call.inputs]
    return Kernel(takes, call.outputs, emit, {0: {0}}, accumulates={0})


@kernel("native", LayerNorm, method="backward")
def backward(op: LayerNorm, call: Call) -> Kernel:
    parameters = _parameters(op, call.outputs[0].shape, call.threads)
    writes = [f"{name}_grad" for name in op.inputs]

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        given = parameters | {"adds_gamma": adds[1], "adds_beta": adds[2]}
        step = native_step("layer_norm_backward", given, ["grad", "data", "gamma"], writes)
        step(builder, inputs, outputs, adds)

    takes = [plain(spec) for spec in call.inputs]
    return Kernel(takes, call.outputs, emit, {0: {0}}, accumulates={0, 1, 2})
