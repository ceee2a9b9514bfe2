"""Max pooling. oneDNN's skips NaN, and its backward needs a workspace that only it can write."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from addback.core import _native, tags
from addback.core.spec import Spec
from addback.ops.definitions.nn.pooling import Pooling
from addback.ops.lowering.kernel import Call, Kernel, kernel, one_step, require
from addback.ops.lowering.layouts import own_layout


@kernel("native", Pooling)
def max_pool(op: Pooling, call: Call) -> Kernel:
    data, output, routine = _design("max_pool", op, call.inputs[0])
    return Kernel([data], [output], one_step(routine), accumulates={0}, detail="max")


@kernel("native", Pooling, method="backward")
def max_pool_backward(op: Pooling, call: Call) -> Kernel:
    data, output, routine = _design("max_pool_backward", op, call.inputs[1])
    return Kernel([output, data, output], [data], one_step(routine), accumulates={0}, detail="max")


def _design(
    name: str, op: Pooling, given: Spec
) -> tuple[Spec, Spec, Callable[[bool], _native.Routine]]:
    require(op.pool_type == "max", f"no kernel for {op.pool_type} pooling")
    require(op.every_window_holds_data(given.shape), "a window lies in the padding")
    data = own_layout(given)
    output, window = Spec(op.infer_shape(data.shape), layout=data.layout), op.window(data.shape)
    assert data.tag is not None
    # Channels that lie inside the spatial axes are vectorised; everything outside is an image.
    levels = tags.levels(data.shape, data.tag)
    last_spatial = max((i for i, level in enumerate(levels) if level.axis > 1), default=len(levels))
    inner = math.prod(level.size for level in levels[last_spatial + 1 :])
    missing = 5 - len(data.shape)
    make = partial(
        _native.kernel,
        name,
        inner=inner,
        outer=data.nbytes // 4 // inner // math.prod(data.shape[2:]),
        size=(1,) * missing + data.shape[2:],
        pooled=(1,) * missing + output.shape[2:],
        kernel=(1,) * missing + window.kernel,
        stride=(1,) * missing + window.stride,
        before=(0,) * missing + window.before,
    )
    return data, output, lambda adds: make(adds=adds)
