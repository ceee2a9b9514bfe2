"""BatchNorm on memory whose channels are innermost, alone or with a residual and an activation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback.core import _native
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.ops.definitions.elementwise.unary import Clip
from addback.ops.definitions.nn.fused import FusedNorm
from addback.ops.definitions.nn.normalization import BatchNorm
from addback.ops.gradient import Backward
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.kernel import Call, Kernel, kernel, one_step, require
from addback.ops.lowering.layouts import channels_last, plain

Tensors = Sequence[Tensor]


def _problem(
    given: BatchNorm | FusedNorm, data: Spec, call: Call
) -> tuple[FusedNorm, Spec, dict[str, Any]]:
    op = given if isinstance(given, FusedNorm) else FusedNorm(norm=given)
    norm, rank = op.norm, len(data.shape)
    require(not norm.output_mean_var, "it has no output_mean_var")
    if norm.axis % rank == rank - 1:
        spec = plain(data)
    else:
        spec = channels_last(data)
        sums = norm.uses_batch_statistics or isinstance(call.op, Backward)
        is_worth_reorder = op is given or (sums and norm.has_long_sums(data.shape))
        is_there = is_worth_reorder or data.same_bytes(spec)
        require(norm.axis % rank == 1 and rank <= 5 and is_there, "channels are not innermost")
    channels = data.shape[norm.axis]
    settings = {
        "rows": data.size // channels,
        "channels": channels,
        "threads": call.threads,
        "eps": norm.eps,
        "fix_gamma": norm.fix_gamma,
        "of_batch": norm.uses_batch_statistics,
        "residual": op.adds_residual,
    }
    return op, spec, settings | op.limits


@kernel("native", BatchNorm, FusedNorm)
def forward(given: BatchNorm | FusedNorm, call: Call) -> Kernel:
    op, spec, settings = _problem(given, call.inputs[0], call)
    channel, has_statistics = plain(call.inputs[1]), any(call.wanted[1:3])
    settings |= {"momentum": op.norm.momentum, "statistics": has_statistics}
    return Kernel(
        takes=[spec, *[channel] * 4, *[spec] * op.adds_residual],
        gives=[spec, *[channel if has_statistics else None] * 2, *[channel] * len(op.updates)],
        emit=one_step(lambda adds: _native.kernel("batch_norm", adds=adds, **settings)),
        in_place={0: {0, 5} if op.adds_residual else {0}, 3: {3}, 4: {4}},
        accumulates={0},
    )


@kernel("native", BatchNorm, FusedNorm, method="backward")
def backward(given: BatchNorm | FusedNorm, call: Call) -> Kernel:
    op, spec, settings = _problem(given, call.inputs[1], call)
    channel, is_gated = plain(call.inputs[2]), op.activation is not None
    gate = "_clip" if isinstance(op.activation, Clip) else "_relu" if is_gated else ""
    # Without a residual, the activation's input is cheaper to compute again than to read.
    operands = {"grad": spec, "data": spec, "gamma": channel, "mean": channel, "var": channel}
    operands |= {"beta": channel} if is_gated else {}
    operands |= {"output": spec} if is_gated and op.adds_residual else {}
    gives = [x if wanted else None for x, wanted in zip((spec, channel, channel), call.wanted)]

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        given_adds = iter(adds)
        each_adds = [x is not None and next(given_adds) for x in gives]
        name = f"batch_norm{gate}_backward"
        routine = _native.kernel(name, adds=each_adds, gives=call.wanted, **settings)
        builder.run(routine, inputs, outputs)

    return Kernel(
        takes=[operands.get(name) for name in call.op.input_names()],
        gives=gives + [spec] * op.adds_residual,
        emit=emit,
        in_place={3 if op.adds_residual else 0: {0}},
        accumulates={0, 1, 2},
    )
