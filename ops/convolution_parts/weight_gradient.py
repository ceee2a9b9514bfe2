"""A convolution's weight and bias gradients on our own kernels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from addback.core import _native
from addback.ops.convolution_parts.sweep import forward_sweep
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.channel_sums import sum_channels
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Kernel
from addback.ops.lowering.layouts import channels_last


def weight_gradient(
    op: Convolution, call: Call, name: str, parameters: Mapping[str, object], detail: str
) -> Kernel:
    grad, data = map(channels_last, call.inputs)

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        if call.wanted[0]:
            operands = {"grad": inputs[0], "data": inputs[1], "out": outputs[0]}
            step = _native.kernel(name, {**parameters, "adds": adds[0]}, **operands)
            builder.run(*step, library="native", flops=op.flops(data.shape))
        if any(call.wanted[1:]):
            sum_channels(builder, inputs[0], outputs[-1], adds[-1])

    gives = [spec if wanted else None for spec, wanted in zip(call.outputs, call.wanted)]
    takes = [grad, data if call.wanted[0] else None]
    return Kernel(takes, gives, emit, accumulates={0, 1}, detail=detail)


def any_weight_gradient(op: Convolution, call: Call) -> Kernel:
    """It stands in where oneDNN's kernel is wrong."""
    parameters = forward_sweep(op, call.inputs[1].shape).parameters() | {"threads": call.threads}
    return weight_gradient(op, call, "direct_weights", parameters, "direct")
