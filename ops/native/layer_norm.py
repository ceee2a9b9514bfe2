"""LayerNorm over the last axis. oneDNN's loses digits in long rows, and backward over many."""

from __future__ import annotations

from addback.core.types import Shape
from addback.ops.definitions.nn.layer_norm import LayerNorm
from addback.ops.definitions.shared.sums import SHORT_SUM
from addback.ops.lowering.emit import writing_step
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import plain


def _parameters(op: LayerNorm, data: Shape, threads: int, sums_rows: bool) -> dict[str, object]:
    rows, channels, inner = op.blocks(data)
    require(inner == 1, "the axis is not the last")
    require(not op.output_mean_var, "it has no output_mean_var")
    is_long = channels // 4 > SHORT_SUM or (sums_rows and rows > SHORT_SUM)
    require(is_long, "oneDNN is faster while the sums are short")
    return {"rows": rows, "channels": channels, "threads": threads, "eps": op.eps}


@kernel("native", LayerNorm)
def forward(op: LayerNorm, call: Call) -> Kernel:
    parameters = _parameters(op, call.outputs[0].shape, call.threads, sums_rows=False)
    emit = writing_step("layer_norm", parameters, op.inputs, ["out"])
    return Kernel([plain(spec) for spec in call.inputs], call.outputs, emit, {0: {0}})


@kernel("native", LayerNorm, method="backward")
def backward(op: LayerNorm, call: Call) -> Kernel:
    parameters = _parameters(op, call.outputs[0].shape, call.threads, sums_rows=True)
    writes = [f"{name}_grad" for name in op.inputs]
    emit = writing_step("layer_norm_backward", parameters, ["grad", "data", "gamma"], writes)
    return Kernel([plain(spec) for spec in call.inputs], call.outputs, emit, {0: {0}})
