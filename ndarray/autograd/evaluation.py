"""Running the deferred calls of a backward, each kernel with its destination and request."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback.core import _native
from addback.core.requests import OpReq
from addback.core.types import FLOAT16
from addback.ndarray.autograd.deferred import Deferred, IntoArrays, OnArrays, Promise, Total
from addback.ndarray.autograd.recording import run_recorded
from addback.ndarray.autograd.tape import ADD, state
from addback.ndarray.handle import COPY, Handle
from addback.ops.lowering.cache import DROPPED, NEW, Fate, run


def evaluate(cls: type[Handle], calls: Sequence[Deferred], leaves: Sequence[Total]) -> None:
    """Run the calls, and commit each of `leaves` to its gradient array.

    No gradient array is written until the last call that may refuse has run, nor while a call to
    come reads its memory. Terms that arrive earlier are summed in a temporary.
    """
    risky = next((i for i in range(len(calls), 0, -1) if calls[i - 1].may_refuse()), 0)
    for call in calls[:risky]:
        call.check_operands()  # only now, since a user's code may have written to them
        _run(cls, call)
    for call in calls[risky:]:
        call.check_operands()
    # float16 would lose small terms that are added one by one to a large sum.
    late = _still_read(calls[risky:], leaves) | {x for x in leaves if x.dtype == FLOAT16}
    for total in leaves:
        if total not in late:
            _switch_to_gradient_array(cls, total)
    for call in calls[risky:]:
        _run(cls, call)
    for total in leaves:
        if total in late:
            _switch_to_gradient_array(cls, total)
        if total.request is not OpReq.kAddTo:  # no term has reached it
            _write(cls, total, cls._zeros(total.array._spec))


def _still_read(calls: Sequence[Deferred], leaves: Sequence[Total]) -> set[Total]:
    """The leaves whose gradient arrays share memory with an operand or a head gradient."""
    read = [x.array for call in calls for x in call.inputs if x.array is not None]
    written = [total.leaf.grad for total in leaves if total.leaf]
    pairs = _native.overlaps(read + written, len(read))
    return {leaves[second - len(read)] for first, second, _ in pairs if first < len(read)}


def _switch_to_gradient_array(cls: type[Handle], total: Total) -> None:
    assert total.leaf is not None
    so_far = total.array
    total.array, total.request, total.is_writable = total.leaf.grad, total.leaf.req, True
    if so_far is not None:
        _write(cls, total, so_far)


def _write(cls: type[Handle], total: Total, term: Handle) -> None:
    run(cls, COPY, (term,), (total.array,), (_next_request(total),))


def _next_request(total: Total) -> OpReq:
    """The first term meets the user's request, and the others add to it."""
    req, total.request = total.request, OpReq.kAddTo
    return req


def _run(cls: type[Handle], call: Deferred) -> None:
    op, inputs, outputs = call
    arrays = tuple([x.array for x in inputs])
    for x in inputs:
        x.reads -= 1
        if not x.reads:
            x.array = None
    if outputs and isinstance(outputs[0], Total):
        if arrays[0] is not None:  # else its kernel has added it already
            _add_term(cls, outputs[0], inputs[0], arrays[0])
    elif isinstance(op, OnArrays):
        _fulfil(outputs, op.run(*arrays))
    elif state.recording:
        _fulfil(outputs, run_recorded(cls, op, arrays))
    else:
        fates: list[Fate] = []
        out, new = [], []
        for y in outputs:
            if y.reads == 1 and y.goes_to is not None and y.goes_to.is_writable:
                fates.append(_next_request(y.goes_to))
                out.append(y.goes_to.array)
            elif y.reads:
                fates.append(NEW)
                new.append(y)
            else:
                fates.append(DROPPED)
        if isinstance(op, IntoArrays):
            _fulfil(new, op.run_into(arrays, out, fates))
        else:
            _fulfil(new, run(cls, op, arrays, tuple(out), tuple(fates))[len(out) :])


def _fulfil(promises: Sequence[Promise], arrays: Sequence[Any]) -> None:
    for promise, array in zip(promises, arrays):
        # What is on the tape must not change.
        promise.array, promise.is_writable = array, not state.recording


def _add_term(cls: type[Handle], total: Total, term: Promise, array: Handle) -> None:
    is_spare = term.is_writable and not term.reads
    if total.is_writable:
        _write(cls, total, array)
    elif total.array is not None:
        if is_spare:
            run(cls, COPY, (total.array,), (array,), (OpReq.kAddTo,))
        else:
            (array,) = (run_recorded if state.recording else run)(cls, ADD, (total.array, array))
        _fulfil([total], [array])
    elif is_spare:
        _fulfil([total], [array])
    elif total.leaf is not None:  # the array may be another leaf's gradient, about to be written
        _fulfil([total], run(cls, COPY, (array,)))
    else:
        total.array, term.is_writable = array, False
