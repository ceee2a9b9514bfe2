"""A convolution's weight and bias gradients on our own kernels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from addback.core import _native
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.channel_sums import sum_channels
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Kernel
from addback.ops.lowering.layouts import channels_last

_AXIS_FIELDS = "size", "windows", "kernel", "stride", "dilate", "pad"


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
    """For every rank and number of groups. It stands in where oneDNN's kernel is wrong."""
    grad, data = (spec.shape for spec in call.inputs)
    axes = [(1, 1, 1, 1, 1, 0)] * (5 - len(data)) + [*zip(data[2:], grad[2:], *op.window[:4])]
    parameters = {
        "images": data[0],
        "filter_groups": op.num_group,
        "channels": data[1] // op.num_group,
        "filters": op.num_filter // op.num_group,
        "threads": call.threads,
        **{name: dict(zip(_AXIS_FIELDS, axis)) for name, axis in zip("zyx", axes)},
    }
    return weight_gradient(op, call, "any_weights", parameters, "direct")
