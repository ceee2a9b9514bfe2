"""Broadcast arithmetic."""

from __future__ import annotations

from functools import partial
from typing import Any

from addback.core import tags
from addback.core._native import dnnl
from addback.core.spec import Spec
from addback.ops.definitions.elementwise import arithmetic
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import channels_last, plain
from addback.ops.onednn.primitive import MAX_RANK, primitive
from addback.ops.operator import Op


def _binary(algorithm: Any, commutes: bool, op: Op, call: Call) -> Kernel:
    output = call.outputs[0]
    rank = len(output.shape)
    require(0 < rank <= MAX_RANK, "too many axes, or none")
    # oneDNN broadcasts its second operand only.
    is_swapped = commutes and call.inputs[0].shape != output.shape
    whole, other = call.inputs[::-1] if is_swapped else call.inputs
    require(whole.shape == output.shape, "the first operand broadcasts")
    arrange = channels_last if whole.tag != tags.DEFAULT and len(other.shape) == rank else plain
    whole, other = arrange(whole), arrange(other)
    padded = Spec((1,) * (rank - len(other.shape)) + other.shape, layout=other.layout)
    descriptor = dnnl.binary(
        algorithm, whole.describe(), padded.describe(), whole.describe(), dnnl.PostOps()
    )
    require(not descriptor.implementation.startswith("ref"), "NumPy is faster for these shapes")
    operands = [(dnnl.SRC, whole), (dnnl.SRC_1, other)]
    takes = dict(operands[::-1] if is_swapped else operands)
    return primitive(descriptor, takes, {dnnl.DST: whole}, in_place={0: {int(is_swapped)}})


for _operator, _algorithm, _commutes in (
    (arithmetic.BroadcastAdd, dnnl.Algorithm.binary_add, True),
    (arithmetic.BroadcastSub, dnnl.Algorithm.binary_sub, False),
    (arithmetic.BroadcastMul, dnnl.Algorithm.binary_mul, True),
    (arithmetic.BroadcastDiv, dnnl.Algorithm.binary_div, False),
):
    kernel("onednn", _operator)(partial(_binary, _algorithm, _commutes))
