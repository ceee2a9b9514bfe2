"""Imperative calls: from users' arguments to a run, which is recorded if autograd asks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

from addback.core.errors import MXNetError, blame
from addback.core.requests import OpReq, as_request
from addback.ndarray.autograd.recording import run_recorded
from addback.ndarray.autograd.tape import state
from addback.ndarray.handle import Handle
from addback.ops.calling import split_arguments
from addback.ops.lowering.cache import run
from addback.ops.operator import Op
from addback.ops.registry import find

A = TypeVar("A", bound=Handle)


def invoke(
    cls: type[A],
    op: Op,
    inputs: tuple[A, ...],
    out: tuple[A, ...] | None = None,
    req: Any = None,
    scalars: tuple[float, ...] | None = None,
) -> list[A]:
    """Run `op` in this thread's modes, and return its outputs: `out`, or new arrays of `cls`."""
    if op.uses_mode:
        op = op.in_mode(state.training)
    reqs = None if req is None else _requests(op, req, out)
    return (run_recorded if state.recording else run)(cls, op, inputs, out or (), reqs, scalars)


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


def _requests(op: Op, req: Any, out: Sequence[Handle] | None) -> tuple[OpReq, ...] | None:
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
