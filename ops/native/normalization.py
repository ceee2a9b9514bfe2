"""BatchNorm on memory whose channels are innermost, alone or with a residual and an activation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback.core import _native
from addback.core.spec import Spec
from addback.ops.definitions.elementwise.unary import Clip
from addback.ops.definitions.nn.fused import FusedNorm
from addback.ops.definitions.nn.normalization import BatchNorm
from addback.ops.gradient import Backward
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors, native_step
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import channels_last, pitch_of, plain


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
    parameters = {
        "rows": data.size // channels,
        "channels": channels,
        "threads": call.threads,
        "eps": norm.eps,
        "fix_gamma": norm.fix_gamma,
        "of_batch": norm.uses_batch_statistics,
    }
    return op, spec, parameters | op.limits


@kernel("native", BatchNorm, FusedNorm, strided=True)
def forward(given: BatchNorm | FusedNorm, call: Call) -> Kernel:
    op, spec, parameters = _problem(given, call.inputs[0].packed(), call)
    # With fixed statistics it can read the first channels of a Concat that is still being filled.
    is_direct = op.norm.axis == 1 and not op.norm.uses_batch_statistics
    pitch = pitch_of(call.inputs[0]) if is_direct else None
    data = call.inputs[0] if pitch else spec
    channel, has_statistics = plain(call.inputs[1]), any(call.wanted[1:3])
    statistics = ["mean", "var"] if has_statistics else []
    writes = ["out", *statistics, *(f"new_{state}" for state in op.updated_names())]
    parameters |= {"momentum": op.norm.momentum, "pitch": pitch or parameters["channels"]}
    return Kernel(
        takes=[data, *[channel] * 4, *[spec] * op.adds_residual],
        gives=[spec, *[channel if has_statistics else None] * 2, *[channel] * len(op.updates)],
        emit=native_step("batch_norm", parameters, op.input_names(), writes),
        in_place={0: {0, 5} if op.adds_residual else {0}, 3: {3}, 4: {4}},
        accumulates={0},
    )


@kernel("native", BatchNorm, FusedNorm, method="backward")
def backward(given: BatchNorm | FusedNorm, call: Call) -> Kernel:
    op, spec, parameters = _problem(given, call.inputs[1], call)
    channel, is_gated = plain(call.inputs[2]), op.activation is not None
    gate = "_clip" if isinstance(op.activation, Clip) else "_relu" if is_gated else ""
    gate = "_swish" if parameters.pop("swishes") else gate
    # Without a residual, the activation's input is cheaper to compute again than to read.
    takes = {"grad": spec, "data": spec, "gamma": channel, "mean": channel, "var": channel}
    takes |= {"beta": channel} if is_gated else {}
    takes |= {"output": spec} if is_gated and op.adds_residual else {}
    sources = {"data": spec, "gamma": channel, "beta": channel}
    gives = {name: x for (name, x), wanted in zip(sources.items(), call.wanted) if wanted}
    gives |= {"residual": spec} if op.adds_residual else {}

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        reads = dict(zip((name for name in call.op.input_names() if name in takes), inputs))
        writes = {f"{name}_grad": tensor for name, tensor in zip(gives, outputs)}
        added = [name for name, add in zip(gives, adds) if add]
        flags = {f"adds_{name}": name in added for name in sources}
        name = f"batch_norm{gate}_backward"
        builder.run(*_native.kernel(name, parameters | flags, **reads, **writes))

    return Kernel(
        takes=[takes.get(name) for name in call.op.input_names()],
        gives=[gives.get(name) for name in sources] + [spec] * op.adds_residual,
        emit=emit,
        in_place={3 if op.adds_residual else 0: {0}},
        accumulates={0, 1, 2},
    )
