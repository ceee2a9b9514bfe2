"""Bilinear resizing. oneDNN lacks `align_corners`, which is MXNet's default."""

from __future__ import annotations

from addback.core import _native
from addback.ops.definitions.vision.resize import BilinearResize
from addback.ops.lowering.kernel import Call, Kernel, kernel, one_step
from addback.ops.lowering.layouts import channels_last


@kernel("native", BilinearResize)
def forward(op: BilinearResize, call: Call) -> Kernel:
    data, output = channels_last(call.inputs[0]), channels_last(call.outputs[0])
    tables = {
        f"{axis}_{name}": table.tolist()
        for axis, sizes in zip("yx", zip(data.shape[2:], output.shape[2:]))
        for name, table in zip(("low", "high", "share"), op.sample_points(*sizes))
    }
    emit = one_step(lambda adds: _native.kernel("resize", source=data.shape, adds=adds, **tables))
    return Kernel([data, *[None] * (len(call.inputs) - 1)], [output], emit, accumulates={0})
