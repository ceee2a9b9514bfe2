"""Convolution. Activations are channels-last, and only the weights' layout is oneDNN's choice."""

from __future__ import annotations

from typing import Any

from addback.core._native import dnnl
from addback.core.spec import Spec
from addback.core.types import Shape
from addback.ops.definitions.convolution import Convolution
from addback.ops.lowering.kernel import Call, Kernel, kernel
from addback.ops.lowering.layouts import channels_last
from addback.ops.lowering.transfer import post_ops
from addback.ops.onednn.primitive import accumulating, chosen, no_desc, primitive, window_of


class _Problem:
    def __init__(self, op: Convolution, data: Shape) -> None:
        self.data = channels_last(Spec(data))
        self.output = channels_last(Spec(op.infer_shape(data)))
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


@kernel("onednn", Convolution)
def forward(op: Convolution, call: Call) -> Kernel:
    p = _Problem(op, call.inputs[0].shape)
    design = p.forward(False, p.any_weight, post_ops(False))
    takes = {dnnl.SRC: p.data, dnnl.WEIGHTS: chosen(design, dnnl.WEIGHTS, p.weight)}
    return accumulating(
        lambda post: p.forward(False, design.desc(dnnl.WEIGHTS), post),
        takes | ({dnnl.BIAS: p.bias} if p.bias else {}),
        {dnnl.DST: p.output},
        flops=p.flops,
    )


@kernel("onednn", Convolution, method="backward_data")
def backward_data(op: Convolution, call: Call) -> Kernel:
    p = _Problem(op, call.outputs[0].shape)
    design = dnnl.convolution_backward_data(p.hint(), p.src, p.any_weight, p.dst, p.window)
    takes = {dnnl.DIFF_DST: p.output, dnnl.WEIGHTS: chosen(design, dnnl.WEIGHTS, p.weight)}
    return primitive(design, takes, {dnnl.DIFF_SRC: p.data}, flops=p.flops)


@kernel("onednn", Convolution, method="backward_weights")
def backward_weights(op: Convolution, call: Call) -> Kernel:
    p = _Problem(op, call.inputs[1].shape)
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
