"""Convolution. Activations are channels-last, and only the weights' layout is oneDNN's choice."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback.core._native import dnnl
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.core.types import Shape
from addback.ops.convolution_parts.channels_last import register_channels_last
from addback.ops.convolution_parts.folding import FoldedInputs, as_fused, fused_kernel
from addback.ops.convolution_parts.transposed import register_deconvolution
from addback.ops.convolution_parts.weight_gradient import any_weight_gradient
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.nn.fused import FusedConvolution
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.channel_sums import sum_channels
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Kernel, kernel
from addback.ops.lowering.layouts import channels_last
from addback.ops.lowering.slopes import apply_slopes
from addback.ops.lowering.transfer import post_ops, transfer
from addback.ops.onednn import faults
from addback.ops.onednn.primitive import chosen, grouped_dims, no_desc, primitive, window_of


class _Geometry:
    """The specs and memory descs that a convolution shares with its gradients."""

    def __init__(self, op: Convolution, data: Shape) -> None:
        self.data, self.output = (
            channels_last(Spec(data)),
            channels_last(Spec(op.infer_shape(data))),
        )
        self.weight = Spec(op.parameter_shapes(data)["weight"])
        self.bias = None if op.no_bias else Spec((op.num_filter,))
        self.any_weight = dnnl.Desc(grouped_dims(self.weight.shape, op.num_group), "any")
        self.src, self.dst = self.data.describe(), self.output.describe()
        self.bias_desc = self.bias.describe() if self.bias else no_desc()
        self.window = window_of(*op.window[1:])
        self.flops = op.flops(data)

    def forward(self, training: bool, weight: Any, post: Any) -> Any:
        return dnnl.convolution(
            training, self.src, weight, self.bias_desc, self.dst, self.window, post
        )

    def hint(self) -> Any:
        return self.forward(True, self.any_weight, post_ops(False))


def _pack(builder: Builder, weight: Tensor, factors: Tensor | None, result: Tensor) -> None:
    if factors:
        filters = factors.spec.size
        rows, column = (dnnl.Desc((filters, n), "ab") for n in (weight.spec.size // filters, 1))
        descriptor = dnnl.binary(dnnl.Algorithm.binary_mul, rows, column, rows, post_ops(False))
        routine, scaled = (
            descriptor.routine([dnnl.SRC, dnnl.SRC_1, dnnl.DST]),
            builder.temporary(weight.spec),
        )
        builder.run(routine, [weight, factors], [scaled], detail="fold", flops=0)
        weight = scaled
    transfer(builder, weight, result, "reorder")


@kernel("onednn", Convolution, FusedConvolution)
def forward(given: Convolution | FusedConvolution, call: Call) -> Kernel:
    op = as_fused(given)
    geometry = _Geometry(
        op.convolution.replace(no_bias=False) if op.norm else op.convolution, call.inputs[0].shape
    )

    can_add = not faults.overruns_when_adding(op.convolution, call.inputs[0].shape)

    def descriptor_for(weight: Any, adds: bool) -> Any:
        return geometry.forward(False, weight, post_ops(can_add and (adds or op.adds_residual)))

    descriptor = descriptor_for(geometry.any_weight, False)

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        folded = FoldedInputs(builder, op, inputs)
        weights = folded.weights("onednn", chosen(descriptor, dnnl.WEIGHTS, geometry.weight), _pack)
        given = {dnnl.SRC: folded.data, dnnl.WEIGHTS: weights, dnnl.BIAS: folded.bias()}
        reads = {number: tensor for number, tensor in given.items() if tensor}
        slopes = folded.slopes()
        sums = builder.temporary(geometry.output) if slopes else outputs[0]
        if folded.residual and not folded.residual.coincides(sums):
            transfer(builder, folded.residual, sums, "kernel")  # the post-op adds to it
        if (adds[0] or op.adds_residual) and not can_add:
            term = builder.temporary(geometry.output)
            builder.run(descriptor.routine([*reads, dnnl.DST]), [*reads.values()], [term])
            transfer(builder, term, sums, "kernel", adds=True)
        else:
            variant = descriptor_for(descriptor.desc(dnnl.WEIGHTS), True) if adds[0] else descriptor
            builder.run(variant.routine([*reads, dnnl.DST]), [*reads.values()], [sums])
        if slopes:
            apply_slopes(builder, sums, slopes, outputs[0])
        elif op.activation:
            faults.activate_after(builder, sums, op.activation)

    # The one sum post-op comes before the activation, and may be taken by the residual.
    accumulates = () if op.activation or op.adds_residual else (0,)
    return fused_kernel(op, call, emit, descriptor.implementation)._replace(accumulates=accumulates)


@kernel("onednn", Convolution, method="backward_data")
def backward_data(op: Convolution, call: Call) -> Kernel:
    geometry = _Geometry(op, call.outputs[0].shape)
    descriptor = dnnl.convolution_backward_data(
        geometry.hint(), geometry.src, geometry.any_weight, geometry.dst, geometry.window
    )
    takes = {
        dnnl.DIFF_DST: geometry.output,
        dnnl.WEIGHTS: chosen(descriptor, dnnl.WEIGHTS, geometry.weight),
    }
    return primitive(descriptor, takes, {dnnl.DIFF_SRC: geometry.data}, flops=geometry.flops)


def _weight_gradient(op: Convolution, data: Shape) -> Kernel:
    geometry = _Geometry(op, data)
    descriptor = dnnl.convolution_backward_weights(
        geometry.hint(), geometry.src, geometry.any_weight, no_desc(), geometry.dst, geometry.window
    )
    takes = {dnnl.DIFF_DST: geometry.output, dnnl.SRC: geometry.data}
    gives = {dnnl.DIFF_WEIGHTS: chosen(descriptor, dnnl.DIFF_WEIGHTS, geometry.weight)}
    return primitive(descriptor, takes, gives, flops=geometry.flops)


def _weight_gradient_in_pieces(op: Convolution, call: Call, images: int) -> Kernel:
    batch, *image = call.inputs[1].shape

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        for first in range(0, batch, images):
            piece = _weight_gradient(op, (min(images, batch - first), *image))
            specs = [spec for spec in (*piece.takes, *piece.gives) if spec]
            parts = [x.seen_as(s, x.spec.nbytes // batch * first) for x, s in zip(inputs, specs)]
            term = builder.temporary(specs[-1])
            piece.emit(builder, parts, [term], [False])
            transfer(builder, term, outputs[0], "kernel", adds[0] or first > 0)

    takes = list(map(channels_last, call.inputs))
    return Kernel(takes, call.outputs[:1], emit, accumulates={0}, detail="in pieces")


@kernel("onednn", Convolution, method="backward_weights")
def backward_weights(op: Convolution, call: Call) -> Kernel:
    data = call.inputs[1].shape
    images = faults.images_per_weight_gradient(op, data)
    if not images or faults.has_wrong_weight_gradient(op, data):
        return any_weight_gradient(op, call)
    is_whole = images >= data[0]
    weights = (
        _weight_gradient(op, data) if is_whole else _weight_gradient_in_pieces(op, call, images)
    )
    if not any(call.wanted[1:]):
        return weights._replace(gives=[*weights.gives, None][: len(call.outputs)])

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        weights.emit(builder, inputs, outputs[:1], adds[:1])
        sum_channels(builder, inputs[0], outputs[1], adds[1])  # oneDNN's long sums lose digits

    gives = [*weights.gives, call.outputs[1]]
    return weights._replace(gives=gives, emit=emit, accumulates={*weights.accumulates, 1})


register_channels_last("onednn")
register_deconvolution("onednn", forward, backward_data, backward_weights)
