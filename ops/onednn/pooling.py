"""Average pooling, in its input's own layout."""

from __future__ import annotations

from typing import Any

from addback.core._native import dnnl
from addback.core.spec import Spec
from addback.ops.definitions.nn.pooling import Pooling
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import own_layout
from addback.ops.onednn import faults
from addback.ops.onednn.primitive import primitive, window_of


def _problem(op: Pooling, given: Spec) -> tuple[Spec, Spec, tuple[Any, ...]]:
    faults.decline_pooling(op)
    require(op.pool_type == "avg", f"no kernel for {op.pool_type} pooling")
    require(op.every_window_holds_data(given.shape), "a window lies in the padding")
    data = own_layout(given)
    output, window = Spec(op.infer_shape(data.shape), layout=data.layout), op.window(data.shape)
    # oneDNN has no ceil mode, so the last window's overhang becomes padding.
    axes = zip(data.shape[2:], output.shape[2:], window.kernel, window.stride, window.before)
    after = [max((count - 1) * step + k - size - pad, 0) for size, count, k, step, pad in axes]
    counts_padding = op.counts_padding and any(window.before + window.after)
    overhangs = any(needed > declared for needed, declared in zip(after, window.after))
    require(not (counts_padding and overhangs), "it would count the overhang as padding")
    kinds = dnnl.Algorithm
    kind = (
        kinds.pooling_avg_include_padding if counts_padding else kinds.pooling_avg_exclude_padding
    )
    geometry = window_of(window.stride, window.dilate, window.before, after)
    return data, output, (kind, data.describe(), output.describe(), window.kernel, geometry)


@kernel("onednn", Pooling)
def forward(op: Pooling, call: Call) -> Kernel:
    data, output, problem = _problem(op, call.inputs[0])
    faults.decline_pooling_sums(op.window_size(data.shape))
    return primitive(dnnl.pooling(*problem), {dnnl.SRC: data}, {dnnl.DST: output})


@kernel("onednn", Pooling, method="backward")
def backward(op: Pooling, call: Call) -> Kernel:
    data, output, problem = _problem(op, call.inputs[1])
    faults.decline_pooling_sums(op.overlap(data.shape))
    descriptor = dnnl.pooling_backward(dnnl.pooling(*problem), *problem)
    takes = {dnnl.DIFF_DST: output, dnnl.SRC: None, dnnl.DST: None}
    return primitive(descriptor, takes, {dnnl.DIFF_SRC: data})
