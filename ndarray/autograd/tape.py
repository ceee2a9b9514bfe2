"""The autograd tape: plain records of the calls that were made while recording."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from addback.core import _native
from addback.core.errors import MXNetError
from addback.core.requests import OpReq
from addback.ndarray.autograd.view_writes import ViewWrites, Write
from addback.ndarray.handle import Handle
from addback.ops.operator import Op


class _State(threading.local):
    recording = False
    training = False
    writes: ViewWrites | None = None  # of the outermost `record` block


state = _State()


@contextmanager
def modes(recording: bool | None = None, training: bool | None = None) -> Iterator[None]:
    """Set this thread's modes inside the block. None leaves one as it is."""
    before = state.recording, state.training, state.writes
    if recording and state.writes is None:
        state.writes = ViewWrites()
    state.recording = before[0] if recording is None else recording
    state.training = before[1] if training is None else training
    try:
        yield
    finally:
        state.recording, state.training, state.writes = before


class Leaf:
    """An array whose gradient was asked for."""

    def __init__(self, grad: Any, req: OpReq) -> None:
        self.grad, self.req = grad, req


class Unseen(Leaf):
    """Elements that a recorded call wrote through another view, so no gradient can follow them."""

    def __init__(self, writes: Sequence[Write]) -> None:
        super().__init__(None, OpReq.kNullOp)
        self.writes = writes


class Operand(NamedTuple):
    """An operand as a call saw it. `array` shares its memory but not its place on the tape."""

    array: Any
    watch: _native.Watch
    origin: Leaf | Produced | None = None
    was_overwritten: bool = False  # between the call that produced it and this one


class Record:
    """One call. Backward empties it, unless it retains the graph."""

    def __init__(self, op: Op, inputs: Sequence[Operand], results: Sequence[Operand]) -> None:
        self.op, self.inputs, self.results = op, inputs, results
        self.is_tracked: bool = any(_is_tracked(x.origin) for x in inputs)


class Produced(NamedTuple):
    record: Record
    output: int


def origin_of(array: Handle) -> Leaf | Produced | None:
    origin: Leaf | Produced | None = array._origin
    return None if isinstance(origin, Produced) and not origin.record.results else origin


def alias(array: Handle) -> Any:
    return _native.view(type(array), array, array._spec, 0)


def save(arrays: Sequence[Handle]) -> list[Operand]:
    return [_saved(array, origin_of(array) or _unseen(array)) for array in arrays]


def _saved(array: Handle, origin: Leaf | Produced | None) -> Operand:
    produced = origin.record.results[origin.output] if isinstance(origin, Produced) else None
    was_overwritten = produced is not None and produced.watch.has_changed()
    return Operand(alias(array), _native.Watch(array), origin, was_overwritten)


def _unseen(array: Handle) -> Unseen | None:
    writes = state.writes.within(array) if state.writes and not array._is_detached else []
    return Unseen(writes) if writes else None


def note_written(targets: Sequence[Handle]) -> None:
    """After a recorded call has written to arrays that may have other views."""
    for target in targets:
        if state.writes and (origin := origin_of(target)):
            state.writes.add(target, origin)


def append(op: Op, inputs: Sequence[Operand], results: Sequence[Handle]) -> None:
    """Put a call on the tape, if a gradient could flow through it."""
    if any(x.origin is not None for x in inputs):
        call = Record(op, inputs, [Operand(alias(y), _native.Watch(y)) for y in results])
        for index, result in enumerate(results):
            result._origin = Produced(call, index)


def record(op: Op, inputs: Sequence[Handle], outputs: Sequence[Handle], is_view: bool) -> None:
    """Record outputs that were made without running `op`. A view has read no element yet."""
    append(op, [_saved(x, origin_of(x)) for x in inputs] if is_view else save(inputs), outputs)


def overwritten(what: str, when: str = "and backward needs it") -> MXNetError:
    return MXNetError(f"{what} was overwritten after it was recorded, {when}")


def _is_tracked(origin: Leaf | Produced | None) -> bool:
    """Whether it comes from an array with a gradient, and not only from `Unseen` elements."""
    return origin.record.is_tracked if isinstance(origin, Produced) else type(origin) is Leaf


def check_writable(array: Handle) -> None:
    if state.recording and _is_tracked(origin_of(array)):
        raise MXNetError(
            "an array that autograd is tracking cannot be written in place (+=, x[:] =, out=) "
            "while recording; write x = x + y, or use autograd.pause()"
        )
