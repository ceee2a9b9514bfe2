"""softmax along a short axis."""

from __future__ import annotations

from typing import Any

from addback.core._native import dnnl
from addback.core.spec import Spec
from addback.ops.definitions.nn.softmax import Softmax
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import as_lines
from addback.ops.onednn import faults
from addback.ops.onednn.primitive import primitive


def _problem(op: Softmax, call: Call) -> tuple[Spec, tuple[Any, Any, int]]:
    """The operands' spec, and the algorithm, memory desc and axis."""
    require(op.divisor == 1 and not op.use_length, "it has no temperature or length")
    spec, (outer, size, inner) = as_lines(call.outputs[0], op.axis, call.inputs)
    faults.decline_softmax_sums(size, inner)
    rows = (outer, size)
    desc = dnnl.Desc(rows, "ab") if inner == 1 else dnnl.Desc((*rows, inner), "abc")
    return spec, (dnnl.Algorithm.softmax_accurate, desc, 1)


@kernel("onednn", Softmax)
def forward(op: Softmax, call: Call) -> Kernel:
    spec, problem = _problem(op, call)
    inner = primitive(dnnl.softmax(*problem), {dnnl.SRC: spec}, {dnnl.DST: spec}, in_place={0: {0}})
    return faults.repair_softmax(inner, *problem[1].dims)


@kernel("onednn", Softmax, method="backward")
def backward(op: Softmax, call: Call) -> Kernel:
    spec, problem = _problem(op, call)
    descriptor = dnnl.softmax_backward(dnnl.softmax(*problem), *problem)
    takes = {dnnl.DIFF_DST: spec, dnnl.DST: spec}
    return primitive(descriptor, takes, {dnnl.DIFF_SRC: spec}, in_place={0: {0}})
