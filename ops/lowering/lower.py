"""Lowering one call: choose a kernel, transform its inputs, commit its outputs."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from addback.core.requests import OpReq
from addback.core.spec import Layout, Strided
from addback.core.steps import Buffer, Tensor
from addback.core.tags import DEFAULT
from addback.ops.lowering.builder import Builder, Label
from addback.ops.lowering.choice import choose
from addback.ops.lowering.commit import Destination, commit
from addback.ops.lowering.kernel import Call
from addback.ops.lowering.transfer import transformed
from addback.ops.operator import Op


def lower(
    builder: Builder,
    op: Op,
    node: str,
    inputs: Sequence[Tensor],
    destinations: Sequence[Destination],
    preferred: Sequence[str],
    expendable: Collection[Buffer] = (),
) -> list[Tensor | None]:
    """Emit the steps of `op`. `destinations` has one for each result, then for each update."""
    wanted = [d.req is not OpReq.kNullOp for d in destinations]
    if not any(keep and d.spec.size for keep, d in zip(wanted, destinations)):
        return [
            d.tensor or builder.temporary(d.spec) if keep else None
            for keep, d in zip(wanted, destinations)
        ]
    outputs = [d.spec.laid_out(DEFAULT) for d in destinations]
    specs, homes = [x.spec for x in inputs], list(map(_home, destinations))
    call = Call(op, specs, outputs, wanted, builder.threads, bool(builder.constants), homes)
    library, kernel, reason = choose(call, preferred)
    builder.label = Label(
        node,
        op.name,
        library=library,
        reason=reason,
        scalars=op.scalar_values(),
        detail=kernel.detail,
        flops=kernel.flops,
    )
    taken = [
        None if spec is None else transformed(builder, tensor, spec)
        for tensor, spec in zip(inputs, kernel.takes, strict=True)
    ]
    return commit(builder, kernel, taken, destinations, expendable)


def _home(destination: Destination) -> Layout | None:
    tensor = destination.tensor or destination.offer
    layout = tensor and tensor.spec.layout
    return layout if isinstance(layout, str | Strided) else None
