"""SoftmaxOutput, which ends most classifiers."""

from __future__ import annotations

from addback.core.spec import Spec
from addback.ops.definitions.nn.losses import SoftmaxOutput
from addback.ops.definitions.nn.softmax import Softmax
from addback.ops.lowering.emit import native_step
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import plain
from addback.ops.native import softmax


@kernel("native", SoftmaxOutput, numbers=("label",))
def forward(op: SoftmaxOutput, call: Call) -> Kernel:
    data = call.inputs[0]
    if op.multi_output or op.preserve_shape:
        inner = softmax.forward(
            Softmax(axis=1 if op.multi_output else -1), call._replace(inputs=[data])
        )
        return inner._replace(takes=[*inner.takes, None])
    rows = Spec(op.blocks(data.shape)[:2])
    inner = softmax.forward(Softmax(), call._replace(inputs=[rows], outputs=[rows]))
    return inner._replace(takes=[plain(data), None], gives=call.outputs)


@kernel("native", SoftmaxOutput, method="backward", numbers=("label",))
def backward(op: SoftmaxOutput, call: Call) -> Kernel:
    require(not op.out_grad, "it has no out_grad")
    output, label = map(plain, call.inputs)
    rows, classes, positions = op.blocks(output.shape)
    has_numbers = label.shape != output.shape and label.size == rows * positions
    require(has_numbers and classes < 2**31, "the labels are not class numbers")
    divisors = {"null": positions, "batch": rows * positions, "valid": 1}
    parameters = {
        **{"outer": rows, "size": classes, "inner": positions},
        "scale": op.grad_scale / divisors[op.normalization],
        "divides_by_count": op.normalization == "valid",
        "ignored": int(op.ignore_label),
        "ignores": op.use_ignore,
        "on": 1 - op.smooth_alpha,
        "off": op.smooth_alpha / max(classes - 1, 1),
        "label_dtype": label.dtype,
    }
    emit = native_step("softmax_output_backward", parameters, ["output", "label"], ["out"])
    return Kernel([output, label], [output], emit, {0: {0}}, accumulates={0})
