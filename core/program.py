"""Turning steps into a program that C++ replays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback.core import _native
from addback.core.arena import Arena
from addback.core.errors import culprit
from addback.core.steps import Buffer, Step, Tensor

BRIEF_BYTES = 1 << 15  # a program that touches less keeps the GIL


def slot_numbers(slots: Sequence[Tensor]) -> dict[Buffer, int]:
    """Of arrays that start at one address, the longest stands for all."""
    by_length = sorted(enumerate(slots), key=lambda slot: slot[1].spec.nbytes)
    return {tensor.buffer: index for index, tensor in by_length}


def assemble(
    steps: Sequence[Step], slots: Sequence[Tensor], arenas: Sequence[Arena], threads: int
) -> _native.Program:
    """A program that runs on one array for each of `slots`, and then one for each of `arenas`."""
    starts = {buffer: (number, 0) for buffer, number in slot_numbers(slots).items()}
    for number, arena in enumerate(arenas, len(slots)):
        starts.update((buffer, (number, start)) for buffer, start in arena.offsets.items())

    def span(buffer: Buffer, offset: int, nbytes: int) -> tuple[int, int, int, bool]:
        number, start = starts[buffer]
        return number, start + offset, nbytes, buffer.is_sparse

    rows: list[Any] = []
    no_scratch = len(slots), 0, 0, False
    for step in steps:
        tensors = step.reads + step.writes
        views = [
            (tensor.spec.dtype, tensor.spec.shape, position >= len(step.reads))
            for position, tensor in enumerate(tensors)
            if not isinstance(step.action, _native.Routine)
        ]
        spans = [span(x.buffer, x.offset, x.spec.nbytes) for x in tensors]
        scratch = span(step.scratch, 0, step.scratch.nbytes) if step.scratch else no_scratch
        rows.append((step.action, spans, scratch, step.scalars, views, culprit(step.op, step.node)))
    written = {tensor.buffer for step in steps for tensor in step.writes}
    specs = (tensor.spec for step in steps for tensor in step.reads + step.writes)
    touched = sum(x.size * x.dtype.itemsize if x.is_sparse else x.nbytes for x in specs)
    return _native.Program(
        rows,
        [tensor.spec.nbytes for tensor in slots] + [arena.nbytes for arena in arenas],
        len(arenas),
        [index for index, tensor in enumerate(slots) if tensor.buffer in written],
        threads,
        touched < BRIEF_BYTES,
    )
