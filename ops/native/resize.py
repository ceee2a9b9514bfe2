"""Bilinear resizing. oneDNN lacks `align_corners`, which is MXNet's default."""

from __future__ import annotations

import numpy as np

from addback.core.types import Shape
from addback.ops.definitions.shared.sums import SHORT_SUM
from addback.ops.definitions.vision.resize import BilinearResize
from addback.ops.lowering.emit import native_step
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import channels_last


@kernel("native", BilinearResize)
def forward(op: BilinearResize, call: Call) -> Kernel:
    data, output = channels_last(call.inputs[0]), channels_last(call.outputs[0])
    samples = {
        axis: dict(zip(("low", "high", "share"), (x.tolist() for x in op.sample_points(*sizes))))
        for axis, sizes in zip("yx", zip(data.shape[2:], output.shape[2:]))
    }
    emit = native_step("resize", {**_sizes(data.shape), **samples}, ["data"], ["out"])
    return Kernel([data, *[None] * (len(call.inputs) - 1)], [output], emit, accumulates={0})


@kernel("native", BilinearResize, method="backward")
def backward(op: BilinearResize, call: Call) -> Kernel:
    data, grad = channels_last(call.outputs[0]), channels_last(call.inputs[0])
    sizes = zip("yx", data.shape[2:], grad.shape[2:])
    tables = {axis: _readers(op, size, resized) for axis, size, resized in sizes}
    emit = native_step("resize_backward", {**_sizes(data.shape), **tables}, ["grad"], ["out"])
    return Kernel([grad, *[None] * (len(call.inputs) - 1)], [data], emit, accumulates={0})


def _sizes(shape: Shape) -> dict[str, int]:
    return dict(zip(("images", "channels", "height", "width"), shape, strict=True))


def _readers(op: BilinearResize, size: int, resized: int) -> dict[str, object]:
    """The outputs along one axis and their shares, sorted by the pixel that they read."""
    low, high, share = op.sample_points(size, resized)
    pixels, shares = np.stack([low, high], 1).ravel(), np.stack([1 - share, share], 1).ravel()
    used = np.flatnonzero(shares)  # 0 * inf would be NaN
    used = used[np.argsort(pixels[used], kind="stable")]
    starts = np.searchsorted(pixels[used], np.arange(size + 1))
    require(np.diff(starts).max() <= SHORT_SUM, "its long sums lose digits")
    tables = {"starts": starts, "readers": used // 2, "shares": shares[used]}
    return {"resized": resized, **{name: table.tolist() for name, table in tables.items()}}
