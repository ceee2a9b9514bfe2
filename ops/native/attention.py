"""Scores, their softmax and the weighted sum of values, in one step."""

from __future__ import annotations

import math
from collections.abc import Sequence

from addback.core import _native
from addback.core.types import FLOAT32
from addback.ops.definitions.nn.fused_attention import FusedAttention
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Kernel, kernel
from addback.ops.native import multiply
from addback.ops.native.factors import factors_of, taken
from addback.ops.native.multiply import stack, stacked


@kernel("native", FusedAttention, strided=True, numbers=("length",))
def forward(op: FusedAttention, call: Call) -> Kernel:
    shapes, count = [spec.shape for spec in call.inputs], len(op.scores.input_names())
    queries, keys, _, scale = factors_of(op.scores, shapes[:count])
    weights = op.scores.result_shapes(shapes[:count])[0]
    _, values, out, last_scale = factors_of(op.weighing, op.arranged(weights, shapes[count]))
    assert last_scale == 1
    values = values._replace(position=count)

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        read = {"queries": queries, "keys": keys, "values": values}
        operands = {name: x.of(inputs[x.position]) for name, x in read.items()}
        operands["out"] = out.of(outputs[0])
        regions = {name: stacked(tensor.region) for name, tensor in operands.items()}
        (outer, inner, rows, depth), (positions, columns) = (
            regions["queries"].shape,
            regions["values"].shape[2:],
        )
        length = inputs[-1] if op.softmax.use_length else None
        flops = 2 * math.prod(weights) * (depth + columns)
        parameters = {
            **{"outer": outer, "inner": inner, "rows": rows, "depth": depth},
            **{"positions": positions, "columns": columns},
            **{name: stack(region) for name, region in regions.items()},
            "scale": scale * op.scale,
            "temperature": op.softmax.divisor,
            "length_dtype": length.spec.dtype if length else FLOAT32,
            "adds": adds[0],
            "threads": call.threads if flops > multiply.SERIAL_FLOPS else 1,
        }
        builder.run(
            *_native.kernel("attention", parameters, **operands, length=length), flops=flops
        )

    takes = taken(call.inputs, [queries, keys, values])
    return Kernel(takes, call.outputs, emit, accumulates={0}, detail="attention")
