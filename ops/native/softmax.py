"""softmax and log_softmax. oneDNN's lose digits along a long axis, and miss a NaN."""

from __future__ import annotations

from addback.core.spec import Spec
from addback.core.types import FLOAT32
from addback.ops.definitions.nn.softmax import AnySoftmax, LogSoftmax, MaskedSoftmax, Softmax
from addback.ops.lowering.emit import native_step
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import as_lines, plain

_OPERATORS = Softmax, LogSoftmax, MaskedSoftmax


def _problem(op: AnySoftmax, call: Call) -> tuple[Spec, list[Spec], dict[str, object]]:
    """The spec of the data, a list with that of the lengths if there are any, and parameters."""
    require(1e-30 < abs(op.divisor) < 1e30, "the temperature is extreme")
    lengths = [plain(call.inputs[-1])] if op.use_length else []
    given = call.inputs[: len(call.inputs) - len(lengths)]
    spec, (outer, size, inner) = as_lines(call.outputs[0], op.axis, given)
    require(not lengths or inner == 1, "it has lengths only along the last axis")
    parameters = {"outer": outer, "size": size, "inner": inner, "temperature": op.divisor}
    length_dtype = lengths[0].dtype if lengths else FLOAT32
    kind = {"is_log": isinstance(op, LogSoftmax), "length_dtype": length_dtype}
    return spec, lengths, {**parameters, **kind}


@kernel("native", *_OPERATORS, numbers=("length",))
def forward(op: AnySoftmax, call: Call) -> Kernel:
    spec, lengths, parameters = _problem(op, call)
    emit = native_step("softmax", parameters, op.input_names(), ["out"])
    return Kernel([spec, *lengths], [spec], emit, {0: {0}})


@kernel("native", *_OPERATORS, method="backward", numbers=("length",))
def backward(op: AnySoftmax, call: Call) -> Kernel:
    spec, lengths, parameters = _problem(op, call)
    emit = native_step("softmax_backward", parameters, call.op.input_names(), ["out"])
    return Kernel([spec, spec, *lengths], [spec], emit, {0: {0}}, accumulates={0})
