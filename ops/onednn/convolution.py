"""Convolution. Activations are channels-last, and only the weights' layout is oneDNN's choice."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from addback.core._native import dnnl
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.core.types import Shape
from addback.ops.convolution_parts.folding import Operands, as_fused, fused_kernel
from addback.ops.convolution_parts.transposed import register_deconvolution
from addback.ops.definitions.elementwise.unary import Clip
from addback.ops.definitions.nn.convolution import Convolution
from addback.ops.definitions.nn.fused import FusedConvolution, has_slopes
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Kernel, kernel
from addback.ops.lowering.layouts import channels_last, plain
from addback.ops.lowering.transfer import post_ops, transfer
from addback.ops.onednn.leaky import prelu_descs
from addback.ops.onednn.primitive import chosen, no_desc, primitive, window_of


class _Problem:
    def __init__(
        self, op: Convolution, data: Shape, layout: Callable[[Spec], Spec] = channels_last
    ) -> None:
        self.data, self.output = layout(Spec(data)), layout(Spec(op.infer_shape(data)))
        self.weight = Spec(op.parameter_shapes(data)["weight"])
        self.bias = None if op.no_bias else Spec((op.num_filter,))
        filters, *rest = self.weight.shape
        grouped = (op.num_group, filters // op.num_group) if op.num_group > 1 else (filters,)
        self.any_weight = dnnl.Desc((*grouped, *rest), "any")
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
        design = dnnl.binary(dnnl.Algorithm.binary_mul, rows, column, rows, post_ops(False))
        routine, scaled = (
            design.routine([dnnl.SRC, dnnl.SRC_1, dnnl.DST]),
            builder.temporary(weight.spec),
        )
        builder.run(routine, [weight, factors], [scaled], detail="fold", flops=0)
        weight = scaled
    transfer(builder, weight, result, "reorder")


@kernel("onednn", Convolution, FusedConvolution)
def forward(given: Convolution | FusedConvolution, call: Call) -> Kernel:
    op = as_fused(given)
    p = _Problem(
        op.convolution.replace(no_bias=False) if op.norm else op.convolution, call.inputs[0].shape
    )

    def design_for(weight: Any, adds: bool) -> Any:
        post = post_ops(adds or op.adds_residual)
        if isinstance(op.activation, Clip):
            post.eltwise(dnnl.Algorithm.eltwise_clip, op.activation.a_min, op.activation.a_max)
        elif op.activation and not has_slopes(op.activation):
            post.eltwise(dnnl.Algorithm.eltwise_relu, 0, 0)
        return p.forward(False, weight, post)

    design = design_for(p.any_weight, False)

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        operands = Operands(builder, op, inputs)
        weights = operands.weights("onednn", chosen(design, dnnl.WEIGHTS, p.weight), _pack)
        given = {dnnl.SRC: operands.data, dnnl.WEIGHTS: weights, dnnl.BIAS: operands.bias()}
        reads = {number: tensor for number, tensor in given.items() if tensor}
        slopes = operands.slopes()
        sums = builder.temporary(p.output) if slopes else outputs[0]
        if operands.residual and not operands.residual.coincides(sums):
            transfer(builder, operands.residual, sums, "kernel")  # the post-op adds to it
        variant = design_for(design.desc(dnnl.WEIGHTS), True) if adds[0] else design
        builder.run(variant.routine([*reads, dnnl.DST]), [*reads.values()], [sums])
        if slopes:
            prelu = dnnl.prelu(*prelu_descs(p.output)).routine([dnnl.SRC, dnnl.WEIGHTS, dnnl.DST])
            builder.run(prelu, [sums, slopes], outputs, detail="slopes", flops=0)

    # The one sum post-op comes before the activation, and may be taken by the residual.
    accumulates = () if op.activation or op.adds_residual else (0,)
    return fused_kernel(op, call, emit, design.implementation)._replace(accumulates=accumulates)


@kernel("onednn", Convolution, method="backward_data")
def backward_data(op: Convolution, call: Call) -> Kernel:
    p = _Problem(op, call.outputs[0].shape)
    design = dnnl.convolution_backward_data(p.hint(), p.src, p.any_weight, p.dst, p.window)
    takes = {dnnl.DIFF_DST: p.output, dnnl.WEIGHTS: chosen(design, dnnl.WEIGHTS, p.weight)}
    return primitive(design, takes, {dnnl.DIFF_SRC: p.data}, flops=p.flops)


@kernel("onednn", Convolution, method="backward_weights")
def backward_weights(op: Convolution, call: Call) -> Kernel:
    data = call.inputs[1].shape
    # On several threads, oneDNN 3.2's strided 1x1 kernel for channels-last gives wrong numbers
    # where the channels do not fill a vector.
    is_faulty = max(op.kernel) == 1 < max(op.window.stride) and data[1] // op.num_group % 16
    p = _Problem(op, data, plain if is_faulty else channels_last)
    design = dnnl.convolution_backward_weights(
        p.hint(), p.src, p.any_weight, p.bias_desc, p.dst, p.window
    )
    gives = {dnnl.DIFF_WEIGHTS: chosen(design, dnnl.DIFF_WEIGHTS, p.weight)}
    return primitive(
        design,
        {dnnl.DIFF_DST: p.output, dnnl.SRC: p.data},
        gives | ({dnnl.DIFF_BIAS: p.bias} if p.bias else {}),
        flops=p.flops,
    )


register_deconvolution("onednn", forward, backward_data, backward_weights)
