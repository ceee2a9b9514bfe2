"""Nearest upsampling."""

from __future__ import annotations

from typing import Any

from addback.core._native import dnnl
from addback.core.spec import Spec
from addback.ops.definitions.vision.resize import UpSampling
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import channels_last
from addback.ops.onednn import faults
from addback.ops.onednn.primitive import primitive


def _problem(op: UpSampling, data: Spec, output: Spec) -> tuple[Any, ...]:
    require(len(op.input_names()) == 1, "it takes one input")
    return dnnl.Algorithm.resampling_nearest, data.describe(), output.describe()


@kernel("onednn", UpSampling)
def forward(op: UpSampling, call: Call) -> Kernel:
    data, output = channels_last(call.inputs[0]), channels_last(call.outputs[0])
    return primitive(
        dnnl.resampling(*_problem(op, data, output)), {dnnl.SRC: data}, {dnnl.DST: output}
    )


@kernel("onednn", UpSampling, method="backward")
def backward(op: UpSampling, call: Call) -> Kernel:
    data, grad = channels_last(call.outputs[0]), channels_last(call.inputs[0])
    problem = _problem(op, data, grad)
    faults.decline_resampling_sums(data.shape, grad.shape)
    descriptor = dnnl.resampling_backward(dnnl.resampling(*problem), *problem)
    spreading = primitive(descriptor, {dnnl.DIFF_DST: grad}, {dnnl.DIFF_SRC: data})
    return spreading._replace(takes=[grad, *[None] * (len(call.inputs) - 1)])
