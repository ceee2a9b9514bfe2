"""Lowering one call: choose a kernel, transform its inputs, commit its outputs."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from addback.core.memory import check_dense_fit
from addback.core.requests import OpReq
from addback.core.spec import Layout, Sparse, Spec, Strided
from addback.core.steps import Buffer, Tensor
from addback.ops.composite import Composite
from addback.ops.lowering.builder import Builder, Label
from addback.ops.lowering.choice import choose
from addback.ops.lowering.commit import Destination, commit
from addback.ops.lowering.kernel import Call, Kernel
from addback.ops.lowering.layouts import plain, plain_if_dense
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
    if isinstance(op, Composite):
        return _lower_parts(builder, op, node, inputs, destinations, preferred)
    wanted = [d.req is not OpReq.kNullOp for d in destinations]
    if not any(keep and d.spec.size for keep, d in zip(wanted, destinations)):
        return [
            d.tensor or builder.temporary(d.spec) if keep else None
            for keep, d in zip(wanted, destinations)
        ]
    specs, homes = [x.spec for x in inputs], list(map(_home, destinations))
    count = len(destinations) - len(op.updates)
    outputs = op.with_storage(specs, [plain(d.spec) for d in destinations[:count]])
    outputs += [plain_if_dense(d.spec) for d in destinations[count:]]
    call = Call(op, specs, outputs, wanted, builder.threads, bool(builder.constants), homes)
    library, kernel, reason = choose(call, preferred)
    if any(spec.is_sparse for spec in specs):
        _check_fit(call, kernel)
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


def _lower_parts(
    builder: Builder,
    op: Composite,
    node: str,
    inputs: Sequence[Tensor],
    destinations: Sequence[Destination],
    preferred: Sequence[str],
) -> list[Tensor | None]:
    parts, outputs, _ = op.expansion([x.spec for x in inputs])
    given, tensors = dict(zip(outputs, destinations)), list[Any](inputs)
    for part, operands, results in parts:
        visible = results[: len(part.output_names())]
        reqs = {y: OpReq.kWriteTo if y in visible else OpReq.kNullOp for y in results}
        places = [given.get(y) or Destination(reqs[y], Spec(y.shape, y.dtype)) for y in results]
        read = [tensors[x.number] for x in operands]
        tensors += lower(builder, part, node, read, places, preferred)
    return [tensors[y.number] for y in outputs]


def _check_fit(call: Call, kernel: Kernel) -> None:
    pairs = zip(call.inputs, kernel.takes)
    densified = [
        taken for given, taken in pairs if given.is_sparse and taken and not taken.is_sparse
    ]
    cause = "has no kernel for these sparse inputs, so it computes in dense arrays"
    check_dense_fit(
        [*densified, *filter(None, kernel.gives)], cause if densified else "its result is dense"
    )


def _home(destination: Destination) -> Layout | None:
    tensor = destination.tensor or destination.offer
    layout = tensor and tensor.spec.layout
    return layout if isinstance(layout, str | Strided | Sparse) else None
