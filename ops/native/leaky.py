"""PReLU. Unlike oneDNN's, it makes no NaN of an infinity or of an unused slope."""

from __future__ import annotations

from addback.ops.definitions.elementwise.leaky import LeakyReLU
from addback.ops.lowering.emit import native_step, writing_step
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import per_channel


@kernel("native", LeakyReLU)
def forward(op: LeakyReLU, call: Call) -> Kernel:
    require(op.act_type == "prelu", f"no kernel for {op.act_type}")
    data, gamma = per_channel(*call.inputs)
    parameters = {"rows": data.size // gamma.size, "channels": gamma.size}
    emit = native_step("prelu", parameters, ["data", "slopes"], ["out"])
    return Kernel([data, gamma], [data], emit, {0: {0}}, accumulates={0}, detail="prelu")


@kernel("native", LeakyReLU, method="backward")
def backward(op: LeakyReLU, call: Call) -> Kernel:
    require(op.act_type == "prelu", f"no kernel for {op.act_type}")
    data, gamma = per_channel(*call.inputs[1:])
    parameters = {"rows": data.size // gamma.size, "channels": gamma.size, "threads": call.threads}
    reads, writes = ["grad", "data", "slopes"], ["data_grad", "slopes_grad"]
    emit = writing_step("prelu_backward", parameters, reads, writes)
    return Kernel([data, data, gamma], [data, gamma], emit, {0: {0}}, detail="prelu")
