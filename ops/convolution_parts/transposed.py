"""Deconvolution on a library's convolution kernels: its forward is their data gradient."""

from __future__ import annotations

from collections.abc import Sequence

from addback.core._native import dnnl
from addback.core.steps import Tensor
from addback.core.types import Shape
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.nn.deconvolution import Deconvolution
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.channel_sums import sum_channels
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Factory, Kernel, kernel, require
from addback.ops.lowering.layouts import channels_last, plain
from addback.ops.lowering.transfer import post_ops


def register_deconvolution(
    library: str, convolve: Factory, data_gradient: Factory, weight_gradient: Factory
) -> None:
    @kernel(library, Deconvolution)
    def forward(op: Deconvolution, call: Call) -> Kernel:
        convolution = _partner(op, call.inputs[0].shape, call.outputs[0].shape)
        inner = data_gradient(convolution, call._replace(inputs=call.inputs[:2]))
        if op.no_bias:
            return inner

        def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
            inner.emit(builder, inputs[:2], outputs, adds)
            _add_bias(builder, outputs[0], inputs[2])

        return inner._replace(takes=[*inner.takes, plain(call.inputs[2])], emit=emit)

    @kernel(library, Deconvolution, method="backward_data")
    def backward_data(op: Deconvolution, call: Call) -> Kernel:
        return convolve(_partner(op, call.outputs[0].shape, call.inputs[0].shape), call)

    @kernel(library, Deconvolution, method="backward_weights")
    def backward_weights(op: Deconvolution, call: Call) -> Kernel:
        grad, data = call.inputs
        swapped = call._replace(inputs=[data, grad], outputs=call.outputs[:1], wanted=[True])
        inner = weight_gradient(_partner(op, data.shape, grad.shape), swapped)

        def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
            inner.emit(builder, inputs[::-1], outputs[:1], adds[:1])
            if not op.no_bias:
                sum_channels(builder, inputs[0], outputs[1], adds[1])

        accumulates = {0, 1} if 0 in inner.accumulates else {1}
        gives = [*inner.gives, *call.outputs[1:]]
        return inner._replace(
            takes=inner.takes[::-1], gives=gives, emit=emit, accumulates=accumulates
        )


def _partner(op: Deconvolution, data: Shape, output: Shape) -> Convolution:
    convolution = op.as_convolution(data)
    require(convolution.infer_shape(output) == data, "adj is not below the stride")
    return convolution


def _add_bias(builder: Builder, image: Tensor, bias: Tensor) -> None:
    assert image.spec.same_bytes(channels_last(image.spec))
    channels = bias.spec.size
    rows, row = (dnnl.Desc((n, channels), "ab") for n in (image.spec.size // channels, 1))
    descriptor = dnnl.binary(dnnl.Algorithm.binary_add, rows, row, rows, post_ops(False))
    routine = descriptor.routine([dnnl.SRC, dnnl.SRC_1, dnnl.DST])
    builder.run(routine, [image, bias], [image], library="onednn", detail="bias", flops=0)
