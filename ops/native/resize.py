"""Bilinear resizing. oneDNN lacks `align_corners`, which is MXNet's default."""

from __future__ import annotations

import numpy as np

from addback.core.spec import Layout, Spec
from addback.core.tags import DEFAULT
from addback.ops.definitions.vision.resize import BilinearResize
from addback.ops.lowering.emit import native_step
from addback.ops.lowering.kernel import Call, Kernel, kernel
from addback.ops.lowering.layouts import channels_last, plain
from addback.ops.native.weighted_sums import Matrix, image_sizes, weighted_sums


@kernel("native", BilinearResize)
def forward(op: BilinearResize, call: Call) -> Kernel:
    by_planes = _prefers_planes(call.inputs[0], call.outputs[0], call.homes[0])
    data, output = map(plain if by_planes else channels_last, (call.inputs[0], call.outputs[0]))
    samples = {
        axis: dict(zip(("low", "high", "share"), (x.tolist() for x in op.sample_points(*sizes))))
        for axis, sizes in zip("yx", zip(data.shape[2:], output.shape[2:]))
    }
    name = "resize_planes" if by_planes else "resize"
    emit = native_step(name, {**image_sizes(data.shape), **samples}, ["data"], ["out"])
    takes = [data, *[None] * (len(call.inputs) - 1)]
    return Kernel(takes, [output], emit, accumulates={0}, detail=name)


def _prefers_planes(data: Spec, output: Spec, home: Layout | None) -> bool:
    """Where it spares the reorder of the larger image, or the channels would not fill a vector."""
    if output.shape[2:] == (1, 1) or home not in (None, DEFAULT):
        return False
    if home is None:
        return data.is_plain and data.shape[1] < 8
    return data.is_plain or output.size > data.size


@kernel("native", BilinearResize, method="backward")
def backward(op: BilinearResize, call: Call) -> Kernel:
    def matrix(size: int, resized: int) -> Matrix:
        low, high, share = op.sample_points(size, resized)
        pixels, shares = np.stack([low, high], 1).ravel(), np.stack([1 - share, share], 1).ravel()
        return Matrix(pixels, np.arange(2 * resized) // 2, shares)

    return weighted_sums(call, *map(matrix, call.outputs[0].shape[2:], call.inputs[0].shape[2:]))
