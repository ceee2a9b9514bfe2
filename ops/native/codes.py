"""Rescaling, joining and max pooling of codes."""

from __future__ import annotations

import math
from collections.abc import Sequence

from addback.core import _native
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.core.types import DTYPES, FLOAT32
from addback.ops.definitions.quantized.codes import BYTES, JoinCodes, LargestCodes, Rescale
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors, native_step
from addback.ops.lowering.kernel import Call, Kernel, kernel
from addback.ops.lowering.layouts import as_lines, channels_last, plain, shared_layout
from addback.ops.native.pooling import pool_geometry


def rescaling(
    data: Tensor,
    factor: Tensor | None,
    out: Tensor,
    rows: int = 1,
    pitch: int = 0,
    low: float = -math.inf,
) -> tuple[_native.Routine, Tensors, Tensors]:
    """In the order of memory. `pitch` counts the elements from one row of `out` to the next."""
    sizes = {"rows": rows, "columns": data.spec.size // rows, "pitch": pitch, "low": low}
    dtypes = {"source": DTYPES.index(data.spec.dtype), "target": DTYPES.index(out.spec.dtype)}
    return _native.kernel("rescale", sizes | dtypes, data=data, factor=factor, out=out)


@kernel("native", Rescale, dtype=None)
def rescale(op: Rescale, call: Call) -> Kernel:
    data = call.inputs[0].laid_out(shared_layout(call.inputs[:1]))
    if data.dtype == FLOAT32 and op.dtype in BYTES and len(data.shape) > 3:
        data = channels_last(data)  # for the convolution to come; floats are the quicker to turn

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        builder.run(
            *rescaling(inputs[0], inputs[1], outputs[0], low=0 if op.rectifies else -math.inf)
        )

    return Kernel([data, plain(call.inputs[1])], [data.in_dtype(op.dtype)], emit)


@kernel("native", JoinCodes, dtype=None)
def join(op: JoinCodes, call: Call) -> Kernel:
    count = op.concat.num_args
    parts, factors = call.inputs[:count], call.inputs[count:]
    is_image = any(not x.is_plain for x in parts)
    given = [channels_last(call.outputs[0])] if is_image else []
    result, (rows, size, inner) = as_lines(call.outputs[0], op.concat.dim, given)

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        before = 0
        for part, factor in zip(inputs, inputs[count:]):
            rest = outputs[0].seen_as(Spec((result.size - before,), op.dtype), before)
            builder.run(*rescaling(part, factor, rest, rows, size * inner))
            before += part.spec.size // rows

    return Kernel(
        [*(x.laid_out(result.layout) for x in parts), *map(plain, factors)], [result], emit
    )


@kernel("native", LargestCodes, dtype=None)
def largest(op: LargestCodes, call: Call) -> Kernel:
    given = call.inputs[0]
    data, output, parameters = pool_geometry(op.pooling, channels_last(given.in_dtype(FLOAT32)))
    parameters["is_signed"] = given.dtype.kind == "i"
    emit = native_step("largest_codes", parameters, ["data"], ["out"])
    return Kernel([data.in_dtype(given.dtype)], [output.in_dtype(given.dtype)], emit, detail="max")
