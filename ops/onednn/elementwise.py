"""sigmoid, tanh and sums."""

from __future__ import annotations

from typing import Any

from addback.core._native import dnnl
from addback.core.spec import Spec
from addback.ops.definitions.elementwise.activation import Nonlinearity
from addback.ops.definitions.elementwise.arithmetic import AddN, ElemwiseAdd
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import shared_layout
from addback.ops.onednn import faults
from addback.ops.onednn.primitive import primitive
from addback.ops.operator import Op

_ALGORITHMS = {
    "sigmoid": dnnl.Algorithm.eltwise_logistic_use_dst_for_bwd,
    "tanh": dnnl.Algorithm.eltwise_tanh_use_dst_for_bwd,
}


def flat_operands(call: Call) -> tuple[Spec, Any]:
    """The operands' common spec, and a flat memory desc, which has no limit on the rank."""
    spec = call.outputs[0].laid_out(shared_layout(call.inputs))
    return spec, dnnl.Desc((spec.size,), "a")


def _eltwise(op: Nonlinearity, desc: Any) -> Any:
    faults.decline_activation(op)
    require(op.function in _ALGORITHMS, f"no kernel for {op.function}")
    return dnnl.eltwise(_ALGORITHMS[op.function], desc, 1, 0)


@kernel("onednn", Nonlinearity)
def activation(op: Nonlinearity, call: Call) -> Kernel:
    spec, desc = flat_operands(call)
    return primitive(_eltwise(op, desc), {dnnl.SRC: spec}, {dnnl.DST: spec}, in_place={0: {0}})


@kernel("onednn", Nonlinearity, method="backward")
def activation_backward(op: Nonlinearity, call: Call) -> Kernel:
    spec, desc = flat_operands(call)
    descriptor = dnnl.eltwise_backward(_eltwise(op, desc), desc)
    takes = {dnnl.DIFF_DST: spec, dnnl.DST: spec}
    return primitive(descriptor, takes, {dnnl.DIFF_SRC: spec}, in_place={0: {0}})


@kernel("onednn", ElemwiseAdd, AddN)
def add(op: Op, call: Call) -> Kernel:
    spec, desc = flat_operands(call)
    takes = {dnnl.MULTIPLE_SRC + i: spec for i in range(len(call.inputs))}
    # Not even in place on source 0: the same array may be a later source too, which is read
    # after source 0 was written.
    return primitive(dnnl.sum([desc] * len(takes), desc), takes, {dnnl.DST: spec})
