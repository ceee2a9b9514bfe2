"""Running a call and putting it on the tape."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from addback.core.errors import MXNetError, blame
from addback.core.requests import OpReq
from addback.ndarray.autograd import tape
from addback.ndarray.autograd.frozen import frozen_if_fixed
from addback.ndarray.handle import COPY, Handle
from addback.ops.composite import Composite, Expansion
from addback.ops.lowering.cache import run
from addback.ops.operator import Op

A = TypeVar("A", bound=Handle)


def run_recorded(
    cls: type[A],
    op: Op,
    inputs: tuple[A, ...],
    out: tuple[A, ...] = (),
    reqs: tuple[OpReq, ...] | None = None,
    scalars: tuple[float, ...] | None = None,
) -> list[A]:
    """Like `run`."""
    if isinstance(op, Composite) and (whole := _traced(op, inputs)).is_renaming:
        part = whole.parts[0].op
        op, scalars = part, (scalars or op.scalar_values()) if part.scalars else None
    op = op.with_scalars([float(value) for value in scalars or ()])
    if op.updates:
        op = frozen_if_fixed(op, inputs)
    for target, req in zip(out, reqs or [OpReq.kWriteTo] * len(out)):
        if req is not OpReq.kNullOp:
            tape.check_writable(target)
    if reqs and not {OpReq.kWriteTo, OpReq.kWriteInplace}.issuperset(reqs):
        return _commit(cls, run_recorded(cls, op, inputs), out, reqs)
    if isinstance(op, Composite) and op.differentiable:
        return _run_parts(cls, op, inputs, out)
    operands = tape.save(inputs)
    results = run(cls, op, inputs, out, reqs, keeps_hidden=True)
    tape.append(op, operands, results)
    tape.note_written(out)
    return results[: len(op.output_names())]


def _traced(op: Composite, inputs: tuple[A, ...]) -> Expansion:
    try:
        return op.traced([x._spec for x in inputs])
    except MXNetError:
        with blame(op.name):  # only now, since entering it takes longer than a hit
            raise


def _run_parts(cls: type[A], op: Composite, inputs: tuple[A, ...], out: tuple[A, ...]) -> list[A]:
    parts, outputs, _ = _traced(op, inputs)
    arrays = dict(enumerate(inputs))
    targets = {y: (target,) for y, target in zip(outputs, out, strict=True)} if out else {}
    for part, operands, results in parts:
        read, target = tuple([arrays[x.number] for x in operands]), targets.get(results[0], ())
        scalars = op.scalar_values() if op.scalars and part.scalars else None
        apply = run_recorded if target or any(map(tape.source_of, read)) else run
        for y, array in zip(results, apply(cls, part, read, target, None, scalars)):
            arrays[y.number] = array
    return [arrays[y.number] for y in outputs]


def _commit(
    cls: type[A], results: Sequence[A], out: tuple[A, ...], reqs: Sequence[OpReq]
) -> list[A]:
    """Gradient rules read an operator's own results, so the tape gets a separate addition."""
    if [(y.shape, y.dtype) for y in results] != [(y.shape, y.dtype) for y in out]:
        raise MXNetError(f"out is {[y._spec for y in out]}, expected {[y._spec for y in results]}")
    for result, target, req in zip(results, out, reqs):
        if req is OpReq.kAddTo:
            run_recorded(cls, tape.ADD, (target, result), (target,))
        elif req is not OpReq.kNullOp:
            run_recorded(cls, COPY, (result,), (target,))
    return list(out)
