"""The common optimizers' steps, each in one pass over memory."""

from __future__ import annotations

from addback.core import _native
from addback.ops.definitions.optimizer.updates import (
    AdamUpdate,
    NagMomUpdate,
    SgdMomUpdate,
    SgdUpdate,
)
from addback.ops.lowering.kernel import Call, Kernel, kernel, one_step
from addback.ops.lowering.layouts import shared_layout
from addback.ops.operator import Op


@kernel("native", SgdUpdate, SgdMomUpdate, NagMomUpdate, AdamUpdate)
def update(op: Op, call: Call) -> Kernel:
    spec = call.outputs[0].laid_out(shared_layout(call.inputs))
    return Kernel(
        takes=[spec] * len(call.inputs),
        gives=[spec] * len(call.outputs),
        emit=one_step(
            lambda adds: _native.kernel(op.name, size=spec.size, scalars=len(op.scalars))
        ),
        in_place=dict.fromkeys(range(len(call.outputs)), range(len(call.inputs))),
    )
