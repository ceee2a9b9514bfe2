"""Casts, which are transfers between dtypes."""

from __future__ import annotations

from collections.abc import Sequence

from addback.ops.definitions.elementwise.unary import Cast
from addback.ops.definitions.shape.casts import AmpCast
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Kernel, kernel
from addback.ops.lowering.layouts import shared_layout
from addback.ops.lowering.transfer import transfer
from addback.ops.operator import Op


@kernel("native", Cast, AmpCast, dtype=None)
def cast(op: Op, call: Call) -> Kernel:
    layout = shared_layout(call.inputs)
    data, output = call.inputs[0].laid_out(layout), call.outputs[0].laid_out(layout)

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        transfer(builder, inputs[0], outputs[0], "kernel", adds[0])

    in_place = {0: {0}} if data.dtype == output.dtype else {}
    return Kernel([data], [output], emit, in_place, accumulates={0})
