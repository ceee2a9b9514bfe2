"""Bilinear resizing. oneDNN lacks `align_corners`, which is MXNet's default."""

from __future__ import annotations

from addback.ops.definitions.vision.resize import BilinearResize
from addback.ops.lowering.emit import native_step
from addback.ops.lowering.kernel import Call, Kernel, kernel
from addback.ops.lowering.layouts import channels_last
from addback.ops.native.sweep import image_sizes


@kernel("native", BilinearResize)
def forward(op: BilinearResize, call: Call) -> Kernel:
    data, output = channels_last(call.inputs[0]), channels_last(call.outputs[0])
    samples = {
        axis: dict(zip(("low", "high", "share"), (x.tolist() for x in op.sample_points(*sizes))))
        for axis, sizes in zip("yx", zip(data.shape[2:], output.shape[2:]))
    }
    emit = native_step("resize", {**image_sizes(data.shape), **samples}, ["data"], ["out"])
    return Kernel([data, *[None] * (len(call.inputs) - 1)], [output], emit, accumulates={0})
