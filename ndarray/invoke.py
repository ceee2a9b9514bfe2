"""Imperative calls: look up the lowered call, run it, and record it if autograd asks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

from addback.core._native import call_key
from addback.core.errors import MXNetError, blame
from addback.core.requests import OpReq, as_request
from addback.core.settings import current
from addback.ndarray.autograd import tape
from addback.ndarray.autograd.tape import Taped, state
from addback.ops.calling import split_arguments
from addback.ops.lowering.cache import CALLS, lower_call
from addback.ops.operator import Op
from addback.ops.registry import find

A = TypeVar("A", bound=Taped)


def invoke(
    cls: type[A],
    op: Op,
    inputs: tuple[A, ...],
    out: tuple[A, ...] | None = None,
    req: Any = None,
    scalars: tuple[float, ...] | None = None,
    keeps_hidden: bool = False,
) -> list[A]:
    """Run `op` and return its outputs: `out`, or new arrays of type `cls`.

    `scalars` overrides the operator's own. With `keeps_hidden` the call is not recorded, and the
    hidden outputs follow the others.
    """
    if state.recording and not keeps_hidden:
        return _invoke_recording(cls, op, inputs, out, req, scalars)
    if op.uses_mode:
        op = op.in_mode(state.training)
    if scalars is None:
        scalars = op.scalar_values() if op.scalars else ()
    if req is not None:
        req = _requests(op, req, out)
    given = out or ()
    if op.updates:
        given += tuple(inputs[position] for position in op.updates)
    key = call_key(op.key, current.settings, (req, keeps_hidden), inputs, given)
    try:
        run = CALLS[key]
        CALLS.move_to_end(key)
    except KeyError:
        reqs = req or (OpReq.kWriteTo,) * len(out or ())
        run = lower_call(key, op, inputs, given, reqs, keeps_hidden)
    results = run(cls, inputs, given, scalars)
    return [*out, *results] if out else results


def call(
    cls: type[A],
    operator: str,
    /,
    *args: Any,
    out: A | Sequence[A] | None = None,
    req: Any = None,
    name: str | None = None,  # only symbols have names
    **kwargs: Any,
) -> Any:
    """Call an operator as MXNet's users do. Returns an array, or a list if there are several."""
    op, given, _ = split_arguments(find(operator), cls, args, kwargs)
    inputs = tuple(x for x in given if x is not None)
    if len(inputs) < len(given):
        missing = [name for name, x in zip(op.input_names(), given) if x is None]
        raise MXNetError(f"{op.name}: input {missing[0]!r} is missing")
    outs: Any = tuple(out) if isinstance(out, list | tuple) else out if out is None else (out,)
    if outs is not None and not (outs and all(isinstance(y, cls) for y in outs)):
        raise MXNetError(f"{op.name}: out must be an NDArray or a list of them")
    results = invoke(cls, op, inputs, outs, req)
    return results[0] if len(results) == 1 else results


def _requests(op: Op, req: Any, out: Sequence[Taped] | None) -> tuple[OpReq, ...] | None:
    with blame(op.name):
        is_list = isinstance(req, list | tuple)
        reqs = tuple(map(as_request, req if is_list else [req] * len(out or [None])))
        if not out:
            if any(r is not OpReq.kWriteTo for r in reqs):
                raise MXNetError(f"req={req!r} needs a destination; pass out=")
            return None
        if len(reqs) != len(out):
            raise MXNetError(f"req has {len(reqs)} entries, but out has {len(out)}")
    return reqs


def _invoke_recording(
    cls: type[A],
    op: Op,
    inputs: tuple[A, ...],
    out: tuple[A, ...] | None,
    req: Any,
    scalars: tuple[float, ...] | None,
) -> list[A]:
    op = op.in_mode(state.training).with_scalars([float(value) for value in scalars or ()])
    reqs = _requests(op, "write" if req is None else req, out) or ()
    for target, request in zip(out or (), reqs):
        if request is not OpReq.kNullOp:
            tape.check_writable(target)
    saved = tape.save(inputs)
    if out and not {OpReq.kWriteTo, OpReq.kWriteInplace}.issuperset(reqs):
        return _commit_recorded(
            cls, _invoke_recording(cls, op, inputs, None, None, None), out, reqs
        )
    results = invoke(cls, op, inputs, out, req, keeps_hidden=True)
    tape.append(op, saved, results)
    tape.note_written(out or ())
    return results[: len(op.output_names())]


def _commit_recorded(
    cls: type[A], results: Sequence[A], out: tuple[A, ...], reqs: Sequence[OpReq]
) -> list[A]:
    """Gradient rules read an operator's own results, so the tape gets a separate addition."""
    if [(y._spec.shape, y._spec.dtype) for y in results] != [
        (y._spec.shape, y._spec.dtype) for y in out
    ]:
        raise MXNetError(f"out is {[y._spec for y in out]}, expected {[y._spec for y in results]}")
    for result, target, req in zip(results, out, reqs):
        if req is OpReq.kAddTo:
            invoke(cls, find("elemwise_add")(), (target, result), (target,))
        elif req is not OpReq.kNullOp:
            invoke(cls, find("_copy")(), (result,), (target,))
    return list(out)
