"""softmax and log_softmax. oneDNN's lose digits along a long axis."""

from __future__ import annotations

from addback.core.spec import Spec
from addback.ops.definitions.nn.softmax import LogSoftmax, Softmax
from addback.ops.lowering.emit import writing_step
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import as_lines


def _problem(op: Softmax | LogSoftmax, call: Call) -> tuple[Spec, dict[str, object]]:
    require(op.divisor == 1, "it has no temperature")
    spec, (outer, size, inner) = as_lines(call.outputs[0], op.axis, call.inputs)
    is_log = isinstance(op, LogSoftmax)
    return spec, {"outer": outer, "size": size, "inner": inner, "is_log": is_log}


@kernel("native", Softmax, LogSoftmax)
def forward(op: Softmax | LogSoftmax, call: Call) -> Kernel:
    spec, parameters = _problem(op, call)
    is_short_row = parameters["inner"] == 1 and spec.shape[op.axis] < 32
    require(isinstance(op, LogSoftmax) or not is_short_row, "oneDNN is faster on short rows")
    return Kernel([spec], [spec], writing_step("softmax", parameters, ["data"], ["out"]), {0: {0}})


@kernel("native", Softmax, LogSoftmax, method="backward")
def backward(op: Softmax | LogSoftmax, call: Call) -> Kernel:
    spec, parameters = _problem(op, call)
    emit = writing_step("softmax_backward", parameters, ["grad", "output"], ["out"])
    return Kernel([spec, spec], [spec], emit, {0: {0}})
