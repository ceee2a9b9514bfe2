"""Turning steps into a program that C++ replays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback.core import _native
from addback.core.arena import Arena
from addback.core.steps import Buffer, Step, Tensor

BRIEF_BYTES = 1 << 15  # a program that touches less keeps the GIL


def assemble(
    steps: Sequence[Step], slots: Sequence[Tensor], arena: Arena, threads: int
) -> _native.Program:
    """A program that runs on one array for each of `slots`, and then one for the arena."""
    # Of arrays that start at one address, the longest stands for all.
    by_length = sorted(enumerate(slots), key=lambda slot: slot[1].spec.nbytes)
    number = {tensor.buffer: index for index, tensor in by_length}

    def span(buffer: Buffer, offset: int, nbytes: int) -> tuple[int, int, int]:
        if buffer.is_slot:
            return number[buffer], offset, nbytes
        return len(slots), arena.offsets[buffer] + offset, nbytes

    rows: list[Any] = []
    for step in steps:
        tensors = step.reads + step.writes
        views = [
            (tensor.spec.dtype, tensor.spec.shape, position >= len(step.reads))
            for position, tensor in enumerate(tensors)
            if not isinstance(step.action, _native.Routine)
        ]
        spans = [span(x.buffer, x.offset, x.spec.nbytes) for x in tensors]
        scratch = span(step.scratch, 0, step.scratch.nbytes) if step.scratch else (len(slots), 0, 0)
        rows.append((step.action, spans, scratch, step.scalars, views))
    written = {tensor.buffer for step in steps for tensor in step.writes}
    touched = sum(tensor.spec.nbytes for step in steps for tensor in step.reads + step.writes)
    return _native.Program(
        rows,
        [tensor.spec.nbytes for tensor in slots] + [arena.nbytes],
        [index for index, tensor in enumerate(slots) if tensor.buffer in written],
        threads,
        # A step that refreshes a derived value may wait for a thread that needs the GIL.
        touched < BRIEF_BYTES and all(step.writes for step in steps),
    )
