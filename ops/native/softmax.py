"""softmax, log_softmax and SoftmaxOutput. oneDNN's lose digits along a long axis, and miss NaN."""

from __future__ import annotations

from addback.core.spec import Spec
from addback.core.types import FLOAT32
from addback.ops.definitions.nn.losses import SoftmaxOutput
from addback.ops.definitions.nn.softmax import LogSoftmax, MaskedSoftmax, Softmax
from addback.ops.lowering.emit import native_step
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import as_lines, plain

AnySoftmax = Softmax | LogSoftmax | MaskedSoftmax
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


def _classes(op: SoftmaxOutput, data: Spec) -> tuple[Spec, dict[str, int]]:
    """The data as the kernels take it, and it as lines of classes."""
    spec, sizes = plain(data), op.blocks(data.shape)
    if op.multi_output:
        spec, sizes = as_lines(spec, 1, [data])
    return spec, dict(zip(("outer", "size", "inner"), sizes))


@kernel("native", SoftmaxOutput, numbers=("label",))
def loss(op: SoftmaxOutput, call: Call) -> Kernel:
    spec, lines = _classes(op, call.inputs[0])
    parameters = {**lines, "temperature": 1, "is_log": False, "length_dtype": FLOAT32}
    return Kernel(
        [spec, None], [spec], native_step("softmax", parameters, ["data"], ["out"]), {0: {0}}
    )


@kernel("native", SoftmaxOutput, method="backward", numbers=("label",))
def loss_backward(op: SoftmaxOutput, call: Call) -> Kernel:
    require(not op.out_grad, "it takes no head gradient")
    output, label = call.inputs
    rows, classes, positions = op.blocks(output.shape)
    require(
        label.shape != output.shape and label.size == rows * positions, "it takes class numbers"
    )
    require(max(classes, positions) < 2**31, "it counts in 32 bits")
    spec, lines = _classes(op, output)
    divisors = {"null": positions, "batch": rows * positions, "valid": 1}
    parameters = {
        **lines,
        "ignore_label": int(op.ignore_label),
        "on": 1 - op.smooth_alpha,
        "off": op.smooth_alpha / max(classes - 1, 1),
        "scale": op.grad_scale / divisors[op.normalization],
        "use_ignore": op.use_ignore,
        "divides_by_valid": op.normalization == "valid",
        "label_dtype": label.dtype,
    }
    emit = native_step("softmax_loss", parameters, ["output", "label"], ["out"])
    return Kernel([spec, plain(label)], [spec], emit, {0: {0}}, accumulates={0})
