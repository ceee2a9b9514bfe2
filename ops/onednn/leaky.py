"""LeakyReLU: leaky, elu and gelu as elementwise primitives, and prelu."""

from __future__ import annotations

from typing import Any

from addback.core._native import dnnl
from addback.core.spec import Spec
from addback.ops.definitions.elementwise.leaky import LeakyReLU
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import per_channel
from addback.ops.onednn import faults
from addback.ops.onednn.elementwise import flat_operands
from addback.ops.onednn.primitive import primitive

_ALGORITHMS = {
    "leaky": dnnl.Algorithm.eltwise_relu,
    "elu": dnnl.Algorithm.eltwise_elu,
    "gelu": dnnl.Algorithm.eltwise_gelu_erf,
}


def _eltwise(op: LeakyReLU, desc: Any) -> Any:
    require(op.act_type in _ALGORITHMS, f"no kernel for {op.act_type}")
    faults.decline_leaky(op)
    return dnnl.eltwise(_ALGORITHMS[op.act_type], desc, op.slope, 0)


def prelu_descs(data: Spec) -> tuple[Any, Any]:
    """Channels-last data as rows of channels, and one row of slopes."""
    channels = data.shape[1]
    return dnnl.Desc((data.size // channels, channels), "ab"), dnnl.Desc((1, channels), "ab")


@kernel("onednn", LeakyReLU)
def forward(op: LeakyReLU, call: Call) -> Kernel:
    if op.act_type == "prelu":
        data, gamma = per_channel(*call.inputs)
        takes = {dnnl.SRC: data, dnnl.WEIGHTS: gamma}
        return primitive(dnnl.prelu(*prelu_descs(data)), takes, {dnnl.DST: data})
    spec, desc = flat_operands(call)
    return primitive(_eltwise(op, desc), {dnnl.SRC: spec}, {dnnl.DST: spec}, in_place={0: {0}})


@kernel("onednn", LeakyReLU, method="backward")
def backward(op: LeakyReLU, call: Call) -> Kernel:
    return faults.repair_leaky_gradient(op, _gradient(op, call))


def _gradient(op: LeakyReLU, call: Call) -> Kernel:
    if op.act_type == "prelu":
        data, gamma = per_channel(*call.inputs[1:])
        descs = prelu_descs(data)
        return primitive(
            dnnl.prelu_backward(dnnl.prelu(*descs), *descs),
            {dnnl.DIFF_DST: data, dnnl.SRC: data, dnnl.WEIGHTS: gamma},
            {dnnl.DIFF_SRC: data, dnnl.DIFF_WEIGHTS: gamma},
        )
    spec, desc = flat_operands(call)
    descriptor = dnnl.eltwise_backward(_eltwise(op, desc), desc)
    takes = {dnnl.DIFF_DST: spec, dnnl.SRC: spec}
    return primitive(descriptor, takes, {dnnl.DIFF_SRC: spec}, in_place={0: {0}})
