"""Walking the tape backwards."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeAlias

from addback.core.errors import MXNetError
from addback.core.requests import OpReq
from addback.core.spec import Spec
from addback.core.steps import Buffer, slots_for
from addback.ndarray.autograd import tape
from addback.ndarray.autograd.tape import Leaf, Produced, Record, Unseen, overwritten
from addback.ndarray.handle import Handle
from addback.ndarray.invoke import invoke
from addback.ops.gradient import Backward, Namespace, input_gradients
from addback.ops.operator import Op
from addback.ops.registry import find

Origin: TypeAlias = Leaf | Produced


class Differentiable(Handle):
    def backward(
        self, out_grad: Handle | None = None, retain_graph: bool = False, train_mode: bool = True
    ) -> None:
        """Compute the gradients of the arrays that `attach_grad` marked and that this came from."""
        backward([self], [out_grad], retain_graph, train_mode)


def backward(
    heads: Sequence[Handle], head_grads: Sequence[Handle | None], retain: bool, training: bool
) -> None:
    """Commit every leaf's gradient under its request, once all of them are computed."""
    records, leaves = _reachable(heads)
    wanted = [leaf for leaf in leaves if leaf.req is not OpReq.kNullOp]
    check_apart({f"variable {i}": (leaf.grad, leaf.req) for i, leaf in enumerate(wanted)})
    with tape.modes(recording=False, training=training):
        found = _propagate(heads, head_grads, records, set(wanted))
        F = _namespace(type(heads[0]))
        for leaf in wanted:
            value = found[leaf] if leaf in found else F.zeros(leaf.grad)
            invoke(type(leaf.grad), find("_copy")(), (value,), (leaf.grad,), leaf.req)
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
    records, leaves = _reachable(heads)
    origins = [tape.origin_of(variable) for variable in variables]
    known = {*records, *leaves}
    for position, origin in enumerate(origins):
        if (origin.record if isinstance(origin, Produced) else origin) not in known:
            raise MXNetError(
                f"variable {position} has no attached gradient or no path to the heads"
            )
    with tape.modes(recording=create_graph, training=training):
        found = _propagate(heads, head_grads, records, set(origins))
        F = _namespace(type(heads[0]))
        results = [
            F._copy(found[o]) if o in found else F.zeros(x) for o, x in zip(origins, variables)
        ]
    if not retain:
        _release(records)
    return results


def check_apart(gradients: Mapping[str, tuple[Handle, OpReq]]) -> None:
    """Refuse gradient arrays that share elements, unless all of them are added to."""
    wanted = [(name, *pair) for name, pair in gradients.items() if pair[1] is not OpReq.kNullOp]
    seen: dict[Buffer, list[tuple[str, Spec, OpReq]]] = {}
    for (name, _, req), (buffer, spec, _) in zip(wanted, slots_for([x for _, x, _ in wanted])):
        earlier = (entry for b in (buffer, *buffer.entangled) for entry in seen.get(b, ()))
        for other, other_spec, other_req in earlier:
            # The excerpts of one array all span its bytes, whichever elements they select.
            meet = spec.key == other_spec.key or (spec.tag and other_spec.tag)
            if meet and {req, other_req} != {OpReq.kAddTo}:
                raise MXNetError(
                    f"the gradient arrays of {other} and {name} share memory; "
                    "give each its own, or the request 'add'"
                )
        seen.setdefault(buffer, []).append((name, spec, req))


def _reachable(heads: Sequence[Handle]) -> tuple[list[Record], list[Leaf]]:
    """The records behind `heads`, each after those that it reads, and the leaves."""
    origins = [tape.origin_of(head) for head in heads]
    if all(origin is None for origin in origins):
        raise MXNetError(
            "nothing to differentiate: compute the array inside autograd.record(), from arrays "
            "with attach_grad(), and pass retain_graph=True to run backward twice"
        )
    records: list[Record] = []
    leaves: dict[Leaf, None] = {}
    seen: set[Record] = set()
    stack: list[Origin | Record | None] = [head._origin for head in heads]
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
    heads: Sequence[Handle],
    head_grads: Sequence[Handle | None],
    records: Sequence[Record],
    wanted: Collection[Origin | None],
) -> dict[Origin | None, Any]:
    cls = type(heads[0])
    F = _namespace(cls)
    unseen = {x.origin for r in records for x in r.inputs if isinstance(x.origin, Unseen)}
    leads_there = {*wanted, *unseen}
    for record in records:
        if any(x.origin in leads_there for x in record.inputs):
            leads_there.update(Produced(record, i) for i in range(len(record.results)))
    found: dict[Origin | None, Any] = {}

    def contribute(origin: Origin | None, grad: Any) -> None:
        if grad is not None:
            found[origin] = F.elemwise_add(found[origin], grad) if origin in found else grad

    for head, grad in zip(heads, head_grads, strict=True):
        if grad is None:
            grad = F._full(shape=head.shape, dtype=head.dtype, value=1)
        elif not isinstance(grad, Handle) or (grad.shape, grad.dtype) != (head.shape, head.dtype):
            given = grad._spec if isinstance(grad, Handle) else type(grad).__name__
            raise MXNetError(f"a head gradient is {given}, expected an NDArray of {head._spec}")
        else:
            grad = F._copy(grad)  # it may be one of the buffers that backward is about to write
        contribute(tape.origin_of(head), grad)

    for record in reversed(records):
        outputs = [Produced(record, i) for i in range(len(record.results))]
        grads = [found.get(y) if y in wanted else found.pop(y, None) for y in outputs]
        if all(grad is None for grad in grads):
            continue
        needed = [x.origin in leads_there for x in record.inputs]
        saved = [*record.inputs, *(y._replace(origin=o) for y, o in zip(record.results, outputs))]
        arrays = [tape.alias(x.array) for x in saved]
        stale = []
        for array, x in zip(arrays, saved):
            array._origin = x.origin
            stale += [array] * x.watch.has_changed()
        count = len(record.inputs)
        guarded = _namespace(cls, record.op, stale)
        results = input_gradients(guarded, record.op, arrays[:count], arrays[count:], grads, needed)
        for x, grad in zip(record.inputs, results):
            if grad is not None and x.was_overwritten and isinstance(x.origin, Produced):
                raise overwritten(f"the output of {x.origin.record.op.name}", "before it was used")
            contribute(x.origin, grad)
    for origin in unseen & found.keys():
        _check_nothing_lost(origin, found[origin], wanted)
    return found


def _check_nothing_lost(unseen: Unseen, grad: Handle, wanted: Collection[Origin | None]) -> None:
    stack = [origin for elements, origin in unseen.writes if grad._elements().flat[elements].any()]
    seen: set[Record] = set()
    while stack:
        origin = stack.pop()
        if origin in wanted:
            raise MXNetError(
                "a recorded call wrote to an array through one view, and another read it through "
                "another, which autograd cannot follow; write a[i] = x and not a[i][:] = x, "
                "or read a.detach()"
            )
        if isinstance(origin, Produced) and origin.record not in seen:
            seen.add(origin.record)
            op, inputs = origin.record.op, origin.record.inputs
            named = zip(op.input_names(), inputs) if op.differentiable else ()
            stack += [x.origin for name, x in named if name not in op.no_gradient]


def _namespace(cls: Any, owner: Op | None = None, stale: Sequence[Handle] = ()) -> Namespace[Any]:
    """Imperative operators for the gradient rule of `owner`, which must not read `stale` arrays."""

    def apply(op: Op, inputs: Sequence[Handle]) -> Sequence[Any]:
        may_change = op.shape_only + op.auxiliary
        for name, array in zip(op.input_names(), inputs):
            if owner and name not in may_change and any(array is x for x in stale):
                raise overwritten(f"an operand of {owner.name}")
        if not isinstance(op, Backward):
            return invoke(cls, op, tuple(inputs))
        results = iter(invoke(cls, op, tuple(inputs)))
        # While recording, the gradients that nobody needs are computed too.
        return [next(results) if keep or tape.state.recording else None for keep in op.needed]

    return Namespace(apply)


def _release(records: Sequence[Record]) -> None:
    for record in records:
        record.inputs = record.results = ()
