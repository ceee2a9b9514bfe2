"""`commit`: the one function that honours write requests."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from addback.core.requests import OpReq
from addback.core.spec import Spec
from addback.core.steps import Buffer, Tensor
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.kernel import Kernel
from addback.ops.lowering.transfer import transfer


class Destination(NamedTuple):
    """Where one output is to go. Without a tensor it is new, and free to take any layout."""

    req: OpReq
    spec: Spec
    tensor: Tensor | None = None
    offer: Tensor | None = None  # where a new one saves a copy, if the kernel gives that layout


def commit(
    builder: Builder,
    kernel: Kernel,
    inputs: Sequence[Tensor | None],
    destinations: Sequence[Destination],
    expendable: Collection[Buffer] = (),
) -> list[Tensor | None]:
    """Emit the kernel, and for each output on its own what its request still needs.

    An output goes straight to its destination if it can, else to scratch and from there by
    CopyBack or AddBack. A new one may take over an `expendable` input. Returns where each is.
    """
    results: list[Tensor | None] = []
    targets: dict[int, Tensor] = {}  # where the kernel itself writes
    met = [OpReq.kNullOp] * len(destinations)
    pending: list[tuple[Tensor, Tensor, OpReq]] = []

    for index, (given, (req, spec, tensor, offer)) in enumerate(
        zip(kernel.gives, destinations, strict=True)
    ):
        if req is OpReq.kNullOp:
            if given is not None:
                targets[index] = builder.temporary(given)
            results.append(None)
            continue
        assert given is not None
        replaceable = kernel.in_place.get(index, ())
        if tensor is None and offer is not None and offer.spec.same_bytes(given):
            tensor = offer
        if tensor is None:
            is_alike = (given.dtype, given.stype) == (spec.dtype, spec.stype)
            own = given if is_alike and (given.tag or given.is_sparse) else spec
            donors = [inputs[i] for i in replaceable] if own is given else []
            tensor = _donor(donors, own, expendable, results) or builder.temporary(own)
        siblings = [d.tensor for i, d in enumerate(destinations) if i != index and d.req != "null"]
        direct = _direct_request(kernel, index, req, tensor, inputs, siblings)
        if direct is None:
            targets[index], met[index] = builder.temporary(given), OpReq.kWriteTo
            pending.append((targets[index], tensor, req))
        else:
            targets[index], met[index] = tensor.seen_as(given), direct
        results.append(tensor)

    builder.label = builder.label._replace(reqs=tuple(met))
    adds = [met[index] is OpReq.kAddTo for index in targets]
    kernel.emit(builder, [x for x in inputs if x is not None], list(targets.values()), adds)
    for scratch, tensor, req in pending:
        is_add = req is OpReq.kAddTo
        transfer(builder, scratch, tensor, "add_back" if is_add else "copy_back", adds=is_add)
    return results


def _direct_request(
    kernel: Kernel,
    index: int,
    req: OpReq,
    tensor: Tensor,
    inputs: Sequence[Tensor | None],
    siblings: Sequence[Tensor | None],
) -> OpReq | None:
    """The request under which the kernel may write output `index` to `tensor`, if any."""
    given = kernel.gives[index]
    if given is None or not tensor.spec.same_bytes(given):
        return None
    if any(other is not None and tensor.overlaps(other) for other in siblings):
        return None
    overlapped = {i: x for i, x in enumerate(inputs) if x is not None and tensor.overlaps(x)}
    if req is OpReq.kAddTo:
        return req if index in kernel.accumulates and not overlapped else None
    replaceable = kernel.in_place.get(index, ())
    if all(i in replaceable and tensor.coincides(x) for i, x in overlapped.items()):
        return OpReq.kWriteInplace if overlapped else OpReq.kWriteTo
    return None


def _donor(
    candidates: Sequence[Tensor | None],
    spec: Spec,
    expendable: Collection[Buffer],
    taken: Sequence[Tensor | None],
) -> Tensor | None:
    """An input that nobody reads after this kernel, for an output of `spec` to take over."""
    for tensor in candidates:
        if tensor is None or tensor.buffer not in expendable or not tensor.spec.same_bytes(spec):
            continue
        if not any(other is not None and other.buffer is tensor.buffer for other in taken):
            return tensor.seen_as(spec)
    return None
