"""LayerNorm. The kernel works along rows, so another axis than the last is first moved there."""

from __future__ import annotations

from collections.abc import Sequence

from addback.core.spec import Spec
from addback.core.types import Shape
from addback.ops.definitions.nn.layer_norm import LayerNorm
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors, native_step
from addback.ops.lowering.evaluate import copying
from addback.ops.lowering.kernel import Call, Emit, Kernel, kernel, require
from addback.ops.lowering.layouts import plain


def _parameters(op: LayerNorm, data: Shape, threads: int) -> dict[str, object]:
    outer, channels, inner = op.blocks(data)
    require(not op.output_mean_var, "it has no output_mean_var")
    return {"rows": outer * inner, "channels": channels, "threads": threads, "eps": op.eps}


@kernel("native", LayerNorm)
def forward(op: LayerNorm, call: Call) -> Kernel:
    parameters = _parameters(op, call.outputs[0].shape, call.threads)
    emit = native_step("layer_norm", parameters, op.inputs, ["out"])
    takes = [plain(spec) for spec in call.inputs]
    return Kernel(takes, call.outputs, _along_rows(op, call, emit, 1), {0: {0}}, accumulates={0})


@kernel("native", LayerNorm, method="backward")
def backward(op: LayerNorm, call: Call) -> Kernel:
    parameters = _parameters(op, call.outputs[0].shape, call.threads)
    writes = [f"{name}_grad" for name in op.inputs]

    def along_rows(
        builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]
    ) -> None:
        given = parameters | {"adds_gamma": adds[1], "adds_beta": adds[2]}
        step = native_step("layer_norm_backward", given, ["grad", "data", "gamma"], writes)
        step(builder, inputs, outputs, adds)

    takes = [plain(spec) for spec in call.inputs]
    emit = _along_rows(op, call, along_rows, 2)
    return Kernel(takes, call.outputs, emit, {0: {0}}, accumulates={0, 1, 2})


def _along_rows(op: LayerNorm, call: Call, inner_emit: Emit, count: int) -> Emit:
    """`inner_emit` on transposed copies of the first `count` inputs and of the first output."""
    outer, channels, inner = blocks = op.blocks(call.outputs[0].shape)
    if inner == 1:
        return inner_emit

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        moved = [builder.temporary(Spec((outer, inner, channels))) for _ in range(count)]
        for source, target in zip(inputs, moved):
            rows = source.seen_as(Spec(blocks)).swapped()
            builder.run(*copying(rows, target, False, call.threads))
        inner_emit(builder, [*moved, *inputs[count:]], [moved[0], *outputs[1:]], [False, *adds[1:]])
        result = outputs[0].seen_as(Spec(blocks))
        builder.run(*copying(moved[0].swapped(), result, adds[0], call.threads))

    return emit
