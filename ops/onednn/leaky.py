"""LeakyReLU: leaky and elu, as elementwise primitives."""

from __future__ import annotations

from typing import Any

from addback.core._native import dnnl
from addback.ops.definitions.elementwise.leaky import LeakyReLU
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.onednn import faults
from addback.ops.onednn.elementwise import flat_operands
from addback.ops.onednn.primitive import primitive

_ALGORITHMS = {
    "leaky": dnnl.Algorithm.eltwise_relu,
    "elu": dnnl.Algorithm.eltwise_elu,
}


def _eltwise(op: LeakyReLU, desc: Any) -> Any:
    require(op.act_type in _ALGORITHMS, f"no kernel for {op.act_type}")
    faults.decline_leaky(op)
    return dnnl.eltwise(_ALGORITHMS[op.act_type], desc, op.slope, 0)


@kernel("onednn", LeakyReLU)
def forward(op: LeakyReLU, call: Call) -> Kernel:
    faults.decline_gelu_and_prelu(op)
    spec, desc = flat_operands(call)
    return primitive(_eltwise(op, desc), {dnnl.SRC: spec}, {dnnl.DST: spec}, in_place={0: {0}})


@kernel("onednn", LeakyReLU, method="backward")
def backward(op: LeakyReLU, call: Call) -> Kernel:
    faults.decline_gelu_and_prelu(op)
    spec, desc = flat_operands(call)
    descriptor = dnnl.eltwise_backward(_eltwise(op, desc), desc)
    takes = {dnnl.DIFF_DST: spec, dnnl.SRC: spec}
    gradient = primitive(descriptor, takes, {dnnl.DIFF_SRC: spec}, in_place={0: {0}})
    return faults.repair_leaky_gradient(gradient)
