"""Walking the tape backwards."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, TypeAlias

from addback.core.errors import MXNetError
from addback.core.overlaps import check_apart
from addback.core.requests import OpReq
from addback.core.types import DType, Shape
from addback.ndarray.autograd import tape
from addback.ndarray.autograd.deferred import OnArrays, Promise, Total, Trace
from addback.ndarray.autograd.evaluation import evaluate
from addback.ndarray.autograd.rules import apply_rule
from addback.ndarray.autograd.tape import Leaf, Operand, Produced, Record, Unseen, overwritten
from addback.ndarray.handle import COPY, Handle
from addback.ops.gradient import Namespace

Origin: TypeAlias = Leaf | Produced


def backward(
    heads: Sequence[Handle], head_grads: Sequence[Handle | None], retain: bool, training: bool
) -> None:
    """Write or add the gradient of every leaf, under its request."""
    starts = list(map(tape.source_of, heads))
    records, leaves = reachable(heads, starts)
    wanted = [leaf for leaf in leaves if leaf.req is not OpReq.kNullOp]
    check_apart({f"variable {i}": (leaf.grad, leaf.req) for i, leaf in enumerate(wanted)})
    with tape.modes(recording=False, training=training):
        trace = Trace()
        found = _propagate(
            trace, zip(heads, starts, head_grads), records, set(wanted), _has_gradient
        )
        totals = [
            found.get(leaf) or Total(leaf.grad.shape, leaf.grad._spec.dtype) for leaf in wanted
        ]
        for total, leaf in zip(totals, wanted):
            total.leaf = leaf
        evaluate(type(heads[0]), trace.needed_for(totals), totals)
    for leaf in wanted:
        leaf.is_fresh = True
    if not retain:
        _release(records)


def gradients(
    heads: Sequence[Handle],
    head_grads: Sequence[Handle | None],
    variables: Sequence[Handle],
    retain: bool,
    training: bool,
    create_graph: bool,
) -> list[Any]:
    """The gradients of `variables` as new arrays. Their `grad` buffers are left alone."""
    starts = list(map(tape.source_of, heads))
    records, leaves = reachable(heads, starts)
    origins = [tape.origin_of(variable) for variable in variables]
    known = {*records, *leaves}
    for position, origin in enumerate(origins):
        if (origin.record if isinstance(origin, Produced) else origin) not in known:
            raise MXNetError(
                f"variable {position} has no attached gradient or no path to the heads"
            )
    with tape.modes(recording=create_graph, training=training):
        trace = Trace()
        found = _propagate(
            trace, zip(heads, starts, head_grads), records, set(origins), origins.__contains__
        )
        results = [
            trace.apply(COPY, [found[origin]])[0]
            if origin in found
            else Namespace(trace.apply).zeros(Promise.of(variable))
            for origin, variable in zip(origins, variables)
        ]
        evaluate(type(heads[0]), trace.needed_for(results), [])
    if not retain:
        _release(records)
    return [result.array for result in results]


def _has_gradient(origin: Origin | None) -> bool:
    return isinstance(origin, Leaf) and origin.req is not OpReq.kNullOp


def reachable(
    heads: Sequence[Handle], starts: Sequence[Origin | None]
) -> tuple[list[Record], list[Leaf]]:
    """The records behind `heads`, each after those that it reads, and the leaves."""
    if not any(starts):
        raise MXNetError(
            "nothing to differentiate: compute the array inside autograd.record(), from arrays "
            "with attach_grad(), and pass retain_graph=True to run backward twice"
        )
    records: list[Record] = []
    leaves: dict[Leaf, None] = {}
    seen: set[Record] = set()
    stack: list[Origin | Record | None] = [x or head._origin for x, head in zip(starts, heads)]
    while stack:
        item = stack.pop()
        if isinstance(item, Record):
            records.append(item)
        elif isinstance(item, Leaf):
            leaves[item] = None
        elif item is not None and item.record not in seen:
            if not item.record.results:
                raise MXNetError(
                    f"an earlier backward freed the record of {item.record.op.name}; "
                    "pass it retain_graph=True"
                )
            seen.add(item.record)
            stack += [item.record, *(x.origin for x in item.record.inputs)]
    return records, list(leaves)


def _propagate(
    trace: Trace,
    heads: Iterable[tuple[Handle, Origin | None, Handle | None]],  # with its source and gradient
    records: Sequence[Record],
    wanted: Collection[Origin | None],
    would_miss: Callable[[Origin | None], bool],  # a gradient that cannot reach it
) -> dict[Origin | None, Total]:
    """Trace every rule on the way from the heads to `wanted`. Nothing is computed yet."""
    F = Namespace(trace.apply)
    unseen = {x.origin for r in records for x in r.inputs if isinstance(x.origin, Unseen)}
    leads_there = {*wanted, *unseen}
    for record in records:
        if any(x.origin in leads_there for x in record.inputs):
            leads_there.update(Produced(record, i) for i in range(len(record.results)))
    found: dict[Origin | None, Total] = {}

    def contribute(origin: Origin | None, grad: Promise) -> None:
        if origin not in found:
            found[origin] = Total(grad.shape, grad.dtype)
        trace.add(found[origin], grad)

    for head, start, grad in heads:
        if grad is None:
            contribute(start, F._full(shape=head.shape, dtype=head.dtype, value=1))
        elif isinstance(grad, Handle) and (grad.shape, grad.dtype) == (head.shape, head.dtype):
            contribute(start, Promise.of(grad))
        else:
            given = grad._spec if isinstance(grad, Handle) else type(grad).__name__
            raise MXNetError(f"a head gradient is {given}, expected an NDArray of {head._spec}")

    for record in reversed(records):
        outputs = [Produced(record, i) for i in range(len(record.results))]
        grads = [found.get(y) for y in outputs]
        if not any(grads):
            continue
        inputs = [_promised(record, x, x.origin) for x in record.inputs]
        results = [_promised(record, y, origin) for y, origin in zip(record.results, outputs)]
        needed = [x.origin in leads_there for x in record.inputs]
        terms = apply_rule(trace, record.op, inputs, results, grads, needed)
        for x, term in zip(record.inputs, terms):
            if term is None:
                continue
            if x.was_overwritten and isinstance(x.origin, Produced):
                raise overwritten(f"the output of {x.origin.record.op.name}", "before it was used")
            contribute(x.origin, term)
    for origin, total in found.items():
        if isinstance(origin, Unseen):
            trace.apply(_CheckNothingLost(unseen=origin, would_miss=would_miss), [total])
    return found


def _promised(record: Record, operand: Operand, origin: Origin | None) -> Promise:
    promise = Promise.of(operand.array)
    promise.kept_by = record, operand
    if tape.state.recording:  # a second derivative goes on from where the operand stood
        promise.array = tape.alias(operand.array)
        promise.array._origin = origin
    return promise


class _CheckNothingLost(OnArrays):
    """Refuses a gradient that would have to pass through a write to another view."""

    unseen: Unseen
    would_miss: Callable[[Origin | None], bool]

    name = "backward"
    outputs = ()

    def result_shapes(self, shapes: Sequence[Shape]) -> list[Shape]:
        return []

    def result_dtypes(self, dtypes: Sequence[DType]) -> list[DType]:
        return []

    def run(self, grad: Handle) -> list[Handle]:
        elements = grad._elements().flat
        stack = [origin for written, origin in self.unseen.writes if elements[written].any()]
        seen: set[Record] = set()
        while stack:
            origin = stack.pop()
            if self.would_miss(origin):
                raise MXNetError(
                    "a recorded call wrote to an array through one view, and another read it "
                    "through another, which autograd cannot follow; write a[i] = x and not "
                    "a[i][:] = x, or read a.detach()"
                )
            if isinstance(origin, Produced) and origin.record not in seen:
                seen.add(origin.record)
                op, inputs = origin.record.op, origin.record.inputs
                named = zip(op.input_names(), inputs) if op.differentiable else ()
                stack += [x.origin for name, x in named if name not in op.no_gradient]
        return []


def _release(records: Sequence[Record]) -> None:
    for record in records:
        record.inputs = record.results = ()
