"""softmax and log_softmax."""

from __future__ import annotations

from typing import Any

from addback.core._native import dnnl
from addback.core.spec import Spec
from addback.ops.definitions.nn.softmax import LogSoftmax, Softmax
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import as_lines
from addback.ops.onednn import faults
from addback.ops.onednn.primitive import primitive


def _problem(op: Softmax | LogSoftmax, call: Call) -> tuple[Spec, tuple[Any, Any, int]]:
    """The operands' spec, and the algorithm, memory desc and axis."""
    require(op.divisor == 1 and not op.use_length, "it has no temperature or length")
    spec, (outer, size, inner) = as_lines(call.outputs[0], op.axis, call.inputs)
    faults.decline_softmax_sums(size, inner)
    rows = (outer, size)
    desc = dnnl.Desc(rows, "ab") if inner == 1 else dnnl.Desc((*rows, inner), "abc")
    is_log = isinstance(op, LogSoftmax)
    return spec, (
        dnnl.Algorithm.softmax_log if is_log else dnnl.Algorithm.softmax_accurate,
        desc,
        1,
    )


@kernel("onednn", Softmax, LogSoftmax)
def forward(op: Softmax | LogSoftmax, call: Call) -> Kernel:
    spec, problem = _problem(op, call)
    inner = primitive(dnnl.softmax(*problem), {dnnl.SRC: spec}, {dnnl.DST: spec}, in_place={0: {0}})
    return faults.repair_softmax(inner, *problem[1].dims)


@kernel("onednn", Softmax, LogSoftmax, method="backward")
def backward(op: Softmax | LogSoftmax, call: Call) -> Kernel:
    spec, problem = _problem(op, call)
    descriptor = dnnl.softmax_backward(dnnl.softmax(*problem), *problem)
    takes = {dnnl.DIFF_DST: spec, dnnl.DST: spec}
    inner = primitive(descriptor, takes, {dnnl.DIFF_SRC: spec}, in_place={0: {0}})
    return faults.repair_softmax_gradient(op, inner)
