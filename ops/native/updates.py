"""The optimizers' steps, each in one pass over memory."""

from __future__ import annotations

from collections.abc import Sequence

from addback.core import _native
from addback.ops.definitions.optimizer import updates
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors, scalar_positions
from addback.ops.lowering.evaluate import NativeStep
from addback.ops.lowering.kernel import Call, Kernel, kernel
from addback.ops.lowering.layouts import shared_layout
from addback.ops.operator import Op

NATIVE_UPDATES = (
    updates.SgdUpdate,
    updates.SgdMomUpdate,
    updates.NagMomUpdate,
    updates.AdamUpdate,
    updates.RmsPropUpdate,
    updates.CenteredRmsPropUpdate,
    updates.AdaGradUpdate,
    updates.AdaDeltaUpdate,
    updates.FtrlUpdate,
)


def update_step(op: Op, inputs: Tensors, outputs: Tensors) -> NativeStep:
    parameters = {"size": outputs[0].spec.size, **scalar_positions(op)}
    names = [*op.input_names(), "out", *(f"new_{state}" for state in op.updated_names())]
    operands = dict(zip(names, [*inputs, *outputs], strict=True))
    return _native.kernel(op.name, parameters, **operands)


@kernel("native", *NATIVE_UPDATES)
def update(op: Op, call: Call) -> Kernel:
    spec = call.outputs[0].laid_out(shared_layout(call.inputs))

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        builder.run(*update_step(op, inputs, outputs))

    return Kernel(
        takes=[spec] * len(call.inputs),
        gives=[spec] * len(call.outputs),
        emit=emit,
        in_place=dict.fromkeys(range(len(call.outputs)), range(len(call.inputs))),
    )
