"""Pooling. oneDNN keeps the averages of small windows, unless the layout is the default.

In large windows it loses digits. Its max pooling skips NaN, and that backward needs a workspace
that only it can write.
"""

from __future__ import annotations

import math

import numpy as np

from addback.core import tags
from addback.core.spec import Spec
from addback.core.types import Shape
from addback.ops.definitions.nn.pooling import Pooling
from addback.ops.definitions.shared.sums import SHORT_SUM
from addback.ops.definitions.vision.resize import AdaptiveAvgPooling
from addback.ops.lowering.emit import native_step
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import own_layout
from addback.ops.native.weighted_sums import Matrix, weighted_sums


@kernel("native", Pooling)
def pool(op: Pooling, call: Call) -> Kernel:
    require(op.pool_type != "lp", "no kernel for lp pooling")
    data, output, parameters = pool_geometry(op, call.inputs[0])
    is_small = not op.global_pool and op.window_size(data.shape) <= SHORT_SUM
    by_rows = is_small and parameters["inner"] == 1
    require(op.pool_type != "avg" or not is_small or by_rows, "the windows are small")
    if op.pool_type != "max":
        parameters |= {"averages": op.pool_type == "avg", "counts_padding": op.counts_padding}
        parameters["by_rows"] = by_rows
    name = "max_pool" if op.pool_type == "max" else "sum_pool"
    emit = native_step(name, parameters, ["data"], ["out"])
    return Kernel([data], [output], emit, accumulates={0}, detail=op.pool_type)


@kernel("native", Pooling, method="backward")
def max_pool_backward(op: Pooling, call: Call) -> Kernel:
    require(op.pool_type == "max", f"no kernel for {op.pool_type} pooling")
    data, output, parameters = pool_geometry(op, call.inputs[1])
    require(op.overlap(data.shape) <= SHORT_SUM, "its long sums lose digits")
    emit = native_step("max_pool_backward", parameters, ["grad", "data", "output"], ["data_grad"])
    return Kernel([output, data, output], [data], emit, accumulates={0}, detail="max")


@kernel("native", Pooling, method="backward")
def sum_pool_backward(op: Pooling, call: Call) -> Kernel:
    shape, pooled = call.outputs[0].shape, call.inputs[0].shape
    require(op.pool_type in ("avg", "sum"), f"no kernel for {op.pool_type} pooling")
    require(len(shape) == 4, "it takes two spatial axes")
    require(op.every_window_holds_data(shape), "a window lies in the padding")

    def matrix(size: int, count: int, kernel: int, stride: int, pad: int) -> Matrix:
        corners = np.arange(count) * stride - pad
        starts, ends = corners.clip(0), np.minimum(corners + kernel, size)
        counts = np.minimum(kernel, size + pad - corners) if op.counts_padding else ends - starts
        shares = 1 / counts if op.pool_type == "avg" else np.ones(count)
        return Matrix.of_windows(starts, ends, shares).transposed()

    window = op.window(shape)
    matrices = map(matrix, shape[2:], pooled[2:], window.kernel, window.stride, window.before)
    return weighted_sums(call, *matrices)


@kernel("native", AdaptiveAvgPooling)
def adaptive(op: AdaptiveAvgPooling, call: Call) -> Kernel:
    if op.size == (1, 1):
        return pool(Pooling(pool_type="avg", global_pool=True), call)
    return weighted_sums(call, *_averages(op, call.inputs[0].shape))


@kernel("native", AdaptiveAvgPooling, method="backward")
def adaptive_backward(op: AdaptiveAvgPooling, call: Call) -> Kernel:
    return weighted_sums(call, *(x.transposed() for x in _averages(op, call.outputs[0].shape)))


def _averages(op: AdaptiveAvgPooling, data: Shape) -> list[Matrix]:
    return [Matrix.of_windows(low, high, 1 / (high - low)) for low, high in op.windows(data)]


def pool_geometry(op: Pooling, given: Spec) -> tuple[Spec, Spec, dict[str, object]]:
    """The specs of the data and the output, and the kernel's parameters."""
    require(op.every_window_holds_data(given.shape), "a window lies in the padding")
    data = own_layout(given)
    output, window = Spec(op.infer_shape(data.shape), layout=data.layout), op.window(data.shape)
    assert data.tag is not None
    # Channels that lie inside the spatial axes are vectorised; everything outside is an image.
    # An image of one pixel has no levels to show which is which, but its output may have more.
    levels = tags.levels((*data.shape[:2], *map(max, data.shape[2:], output.shape[2:])), data.tag)
    last_spatial = max((i for i, level in enumerate(levels) if level.axis > 1), default=len(levels))
    inner = math.prod(level.size for level in levels[last_spatial + 1 :])
    outer = data.nbytes // 4 // inner // math.prod(data.shape[2:])
    spatial = [*zip(data.shape[2:], output.shape[2:], window.kernel, window.stride, window.before)]
    if op.pool_type != "max" and window.kernel == data.shape[2:] and not any(window.before):
        spatial = [(math.prod(window.kernel), 1, math.prod(window.kernel), 1, 0)]  # one long row
    names, absent = ("size", "pooled", "kernel", "stride", "before"), (1, 1, 1, 1, 0)
    d, h, w = (dict(zip(names, axis)) for axis in [absent, absent, absent, *spatial][-3:])
    return data, output, {"outer": outer, "inner": inner, "d": d, "h": h, "w": w}
