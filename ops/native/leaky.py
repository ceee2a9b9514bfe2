"""PReLU's gradients. oneDNN 3.2 gets those of the slopes wrong on some shapes."""

from __future__ import annotations

from collections.abc import Sequence

from addback.core import _native
from addback.core.steps import Tensor
from addback.ops.definitions.leaky import LeakyReLU
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import per_channel


@kernel("native", LeakyReLU, method="backward")
def prelu_backward(op: LeakyReLU, call: Call) -> Kernel:
    require(op.act_type == "prelu", f"no kernel for {op.act_type}")
    data, gamma = per_channel(*call.inputs[1:])
    sizes = {"rows": data.size // gamma.size, "channels": gamma.size, "threads": call.threads}

    def emit(
        builder: Builder, inputs: Sequence[Tensor], outputs: Sequence[Tensor], adds: Sequence[bool]
    ) -> None:
        builder.run(_native.kernel("prelu_backward", adds=adds, **sizes), inputs, outputs)

    return Kernel([data, data, gamma], [data, gamma], emit, in_place={0: {0}}, accumulates={0, 1})
