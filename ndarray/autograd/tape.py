"""The autograd tape: plain records of the calls that were made while recording."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any, NamedTuple

from addback.core import _native
from addback.core.errors import MXNetError
from addback.core.requests import OpReq
from addback.ndarray.handle import Handle
from addback.ndarray.view_writes import Write
from addback.ops.definitions.elementwise.arithmetic import ElemwiseAdd
from addback.ops.operator import Op


class _State(threading.local):
    recording = False
    training = False


state = _State()
_serials = count()  # orders leaves and records in time

ADD = ElemwiseAdd()


@contextmanager
def modes(recording: bool | None = None, training: bool | None = None) -> Iterator[None]:
    """Set this thread's modes inside the block. None leaves one as it is."""
    before = state.recording, state.training
    state.recording = before[0] if recording is None else recording
    state.training = before[1] if training is None else training
    try:
        yield
    finally:
        state.recording, state.training = before


class Leaf:
    """An array whose gradient was asked for."""

    is_fresh = False  # backward has reached it since a trainer last used its gradient

    _make: Callable[[], Any]

    def __init__(self, grad: Any, req: OpReq) -> None:
        self.grad, self.req, self.serial = grad, req, next(_serials)

    @staticmethod
    def on_demand(make: Callable[[], Any], req: OpReq) -> Leaf:
        """Its gradient array is made at the first use, so a network that only serves has none."""
        leaf = Leaf(None, req)
        del leaf.grad
        leaf._make = make
        return leaf

    @property
    def has_grad(self) -> bool:
        return "grad" in vars(self)

    def __getattr__(self, name: str) -> Any:
        if name != "grad":
            raise AttributeError(name)
        with modes(recording=False):
            return vars(self).setdefault("grad", self._make())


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

    is_trained: bool | None = None  # kept by frozen.py, so that it walks no record twice

    def __init__(self, op: Op, inputs: Sequence[Operand], results: Sequence[Operand]) -> None:
        self.op, self.inputs, self.results = op, inputs, results
        self.serial = next(_serials)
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
    return [_saved(array, source_of(array)) for array in arrays]


def _saved(array: Handle, origin: Leaf | Produced | None) -> Operand:
    produced = origin.record.results[origin.output] if isinstance(origin, Produced) else None
    was_overwritten = produced is not None and produced.watch.has_changed()
    return Operand(alias(array), _native.Watch(array), origin, was_overwritten)


def source_of(array: Handle) -> Leaf | Produced | None:
    """Where its gradient goes: to its origin, and to what was written later through other views."""
    origin = origin_of(array)
    if array._view_writes is None or array._is_detached:
        return origin
    known = origin.record if isinstance(origin, Produced) else origin
    writes = [
        write
        for write in array._view_writes.within(array)
        if _is_live(write.origin.record)
        and (not known or write.origin.record.serial > known.serial)
    ]
    if not writes:
        return origin
    if origin is None:
        return Unseen(writes)
    # An addition hands its gradient to both operands.
    both = [_saved(array, origin), _saved(array, Unseen(writes))]
    return Produced(Record(ADD, both, [_saved(array, None)]), 0)


def _is_live(record: Record) -> bool:
    """False once backward has freed it, or all that it read."""
    origins = (x.origin for x in record.inputs)
    return any(isinstance(x, Leaf) or (x and x.record.results) for x in origins)


def note_written(targets: Sequence[Handle]) -> None:
    """After a recorded call has written to arrays that may have other views."""
    for target in targets:
        if target._view_writes is not None:
            target._view_writes.forget(target)
            if origin := origin_of(target):
                target._view_writes.add(target, origin)


def append(op: Op, inputs: Sequence[Operand], results: Sequence[Handle]) -> None:
    """Put a call on the tape, if a gradient could flow through it."""
    if any(x.origin is not None for x in inputs):
        call = Record(op, inputs, [Operand(alias(y), _native.Watch(y)) for y in results])
        for index, result in enumerate(results):
            result._origin = Produced(call, index)


def record(op: Op, inputs: Sequence[Handle], outputs: Sequence[Handle], is_view: bool) -> None:
    """Record outputs that were made without running `op`."""
    # A view of an array that is not on the tape finds the writes to its elements when it is read.
    if not is_view or origin_of(inputs[0]):
        append(op, save(inputs), outputs)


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
