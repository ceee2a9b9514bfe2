"""Running a call and putting it on the tape."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, TypeVar

from addback.core.errors import MXNetError, blame
from addback.core.requests import OpReq
from addback.ndarray.autograd import tape
from addback.ndarray.autograd.frozen import frozen_if_fixed
from addback.ndarray.handle import COPY, Handle
from addback.ops.composite import Composite
from addback.ops.lowering.cache import CAPACITY, run
from addback.ops.operator import Op

A = TypeVar("A", bound=Handle)

_SOLE_PARTS: dict[Hashable, Op | None] = {}


def run_recorded(
    cls: type[A],
    op: Op,
    inputs: tuple[A, ...],
    out: tuple[A, ...] = (),
    reqs: tuple[OpReq, ...] | None = None,
    scalars: tuple[float, ...] | None = None,
) -> list[A]:
    """Like `run`."""
    if op.is_composite and (part := _sole_part(op, inputs)):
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


def _sole_part(op: Any, inputs: tuple[A, ...]) -> Op | None:
    """The operator that a composite merely renames for these inputs, as most do."""
    key = op.key, *[x._spec.key for x in inputs]
    if key not in _SOLE_PARTS:
        with blame(op.name):
            parts, _ = op.expansion([x.shape for x in inputs], [x._spec.dtype for x in inputs])
        is_sole = len(parts) == 1 and [x.number for x in parts[0].inputs] == [*range(len(inputs))]
        if len(_SOLE_PARTS) >= CAPACITY:
            _SOLE_PARTS.clear()
        _SOLE_PARTS[key] = parts[0].op if is_sole else None
    return _SOLE_PARTS.get(key)


def _run_parts(cls: type[A], op: Composite, inputs: tuple[A, ...], out: tuple[A, ...]) -> list[A]:
    with blame(op.name):
        parts, outputs = op.expansion([x.shape for x in inputs], [x._spec.dtype for x in inputs])
    arrays = dict(enumerate(inputs))
    targets = {y: (target,) for y, target in zip(outputs, out, strict=bool(out))}
    for part, operands, results in parts:
        read = tuple([arrays[x.number] for x in operands])
        made = run_recorded(cls, part, read, targets.get(results[0], ()))
        arrays.update(zip([y.number for y in results], made))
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
