"""Correlation, on channels-last memory."""

from __future__ import annotations

from collections.abc import Sequence

from addback.core import _native
from addback.core.types import Shape
from addback.ops.definitions.vision.correlation import Correlation
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors, native_step
from addback.ops.lowering.kernel import Call, Kernel, kernel
from addback.ops.lowering.layouts import channels_last


def _parameters(op: Correlation, data: Shape) -> dict[str, object]:
    sizes = (*data, *op.infer_shape(data, data)[2:])
    names = "kernel_size", "reach", "stride1", "stride2", "is_multiply"
    return {
        **dict(zip(("batch", "channels", "height", "width", "rows", "columns"), sizes)),
        **{name: getattr(op, name) for name in names},
        "margin": op.max_displacement - op.pad_size,
    }


@kernel("native", Correlation)
def forward(op: Correlation, call: Call) -> Kernel:
    emit = native_step("correlation", _parameters(op, call.inputs[0].shape), op.inputs, ["out"])
    takes, gives = (list(map(channels_last, specs)) for specs in (call.inputs, call.outputs))
    return Kernel(takes, gives, emit, accumulates={0})


@kernel("native", Correlation, method="backward")
def backward(op: Correlation, call: Call) -> Kernel:
    parameters = _parameters(op, call.inputs[1].shape)

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        grad, *images = inputs
        sides = (side for side, keep in enumerate(call.wanted) if keep)
        for side, out, add in zip(sides, outputs, adds):
            operands = {"grad": grad, "own": images[side], "other": images[1 - side], "out": out}
            name = f"correlation_{op.inputs[side]}"
            builder.run(*_native.kernel(name, parameters | {"adds": add}, **operands))

    gives = [channels_last(x) if keep else None for x, keep in zip(call.outputs, call.wanted)]
    return Kernel(list(map(channels_last, call.inputs)), gives, emit, accumulates={0, 1})
