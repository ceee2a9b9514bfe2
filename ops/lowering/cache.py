"""Running one call on arrays, through the one cache of lowered calls."""

from __future__ import annotations

from collections import OrderedDict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Final, Literal, TypeAlias, TypeVar

from addback.core import _native, tracing
from addback.core._native import RawArray, call_key
from addback.core.arena import plan_arena
from addback.core.errors import MXNetError, OutOfMemory, blame, naming
from addback.core.overlaps import slots_for
from addback.core.program import assemble
from addback.core.requests import OpReq
from addback.core.settings import current
from addback.core.steps import Tensor
from addback.ops.lowering.builder import Builder, Derivation
from addback.ops.lowering.commit import Destination
from addback.ops.lowering.lower import lower
from addback.ops.lowering.packings import Packings
from addback.ops.operator import Op

A = TypeVar("A", bound=RawArray)

CAPACITY = 4096  # an eager decoder repeats thousands of different slices, and would miss each time
PRIMITIVE_CAPACITY = 2048  # of calls that hold oneDNN's generated code, which makes them far larger

# What becomes of one output. A write request goes with the next array of `out`.
Fate: TypeAlias = OpReq | Literal["new", "dropped"]
NEW: Final = "new"
DROPPED: Final = "dropped"

# Called with the array type, inputs, destinations and scalars, it returns the new results.
LoweredCall = Callable[..., list[Any]]

# Least recently used first. Each operation on it is atomic under the GIL, so it needs no lock.
CALLS: OrderedDict[Hashable, LoweredCall] = OrderedDict()
_WITH_PRIMITIVES: deque[Hashable] = deque()  # their keys, oldest first


def run(
    cls: type[A],
    op: Op,
    inputs: tuple[A, ...],
    out: tuple[A, ...] = (),
    fates: tuple[Fate, ...] | None = None,
    scalars: tuple[float, ...] | None = None,
    keeps_hidden: bool = False,
) -> list[A]:
    """Run `op`, and return `out` followed by the new results, which have the type `cls`.

    Without `fates`, the outputs overwrite `out`, or are new if that is empty. `scalars` overrides
    the operator's own. With `keeps_hidden`, the hidden outputs are new results too.
    """
    if scalars is None:
        scalars = op.scalar_values() if op.scalars else ()
    given = out + tuple(inputs[position] for position in op.updates) if op.updates else out
    call = _lowered(op, inputs, given, len(out), fates, keeps_hidden)
    try:
        results = call(cls, inputs, given, scalars)
    except OutOfMemory as error:
        raise naming(op.culprit(), error) from None
    return [*out, *results] if out else results


def run_on_packed(cls: type[A], op: Op, inputs: tuple[A, ...], packings: Packings) -> list[A]:
    """As `run`, for new results. What is derived from input 1, the weight, stays in `packings`."""
    call: Any = _lowered(op, inputs, (), 0, None, False, packs=True)
    scalars = op.scalar_values() if op.scalars else ()
    try:
        derived = packings.results(call, call.derivations, call.slots, inputs)
        results: list[A] = call.run(cls, (*inputs, *derived), (), scalars)
    except OutOfMemory as error:
        raise naming(op.culprit(), error) from None
    return results


@dataclass(eq=False)
class _PackedCall:
    run: LoweredCall  # takes the results of the derivations after the inputs
    derivations: Sequence[Derivation]
    slots: Sequence[Tensor]


def shortcut(op: Op, with_scalar: Op | None = None, in_place: bool = False) -> Callable[..., Any]:
    """A faster `run`, for an operator with one output that changes no state.

    It takes `current.settings`, an array, and perhaps another, or a number for `with_scalar`. It
    returns the result, which with `in_place` is the first array, or None for other operands.
    """

    def look_up(*inputs: RawArray) -> LoweredCall:
        chosen = with_scalar if with_scalar and len(inputs) == 1 else op
        return _lowered(chosen, inputs, inputs[:in_place], in_place, None, False)

    return _native.shortcut(look_up, in_place)


def _lowered(
    op: Op,
    inputs: tuple[RawArray, ...],
    given: tuple[RawArray, ...],
    outs: int,  # how many of `given` are for outputs
    fates: tuple[Fate, ...] | None,
    keeps_hidden: bool,
    packs: bool = False,
) -> LoweredCall:
    key = call_key(op.key, current.settings, (fates, keeps_hidden, packs), inputs, given)
    try:
        call = CALLS[key]
        CALLS.move_to_end(key)
    except KeyError:
        default: Fate = OpReq.kWriteTo if outs else NEW
        fates = fates or (default,) * (outs or len(op.output_names()))
        call = _lower_and_keep(key, op, inputs, given, fates, keeps_hidden, packs)
    return call


def _lower_and_keep(key: Hashable, op: Op, *arguments: Any) -> LoweredCall:
    threads = _native.default_threads()
    with blame(op.culprit()):
        call, has_primitive = _native.with_threads(threads, lambda: _lower(op, threads, *arguments))
    if not op.is_stateful:
        CALLS[key] = call
        if has_primitive:
            _WITH_PRIMITIVES.append(key)
            if len(_WITH_PRIMITIVES) > PRIMITIVE_CAPACITY:
                CALLS.pop(_WITH_PRIMITIVES.popleft(), None)
    if len(CALLS) > CAPACITY:
        CALLS.popitem(last=False)
    return call


def _lower(
    op: Op,
    threads: int,
    inputs: Sequence[RawArray],
    given: Sequence[RawArray],  # the destinations of outputs, then the inputs that are updated
    fates: Sequence[Fate],
    keeps_hidden: bool,
    packs: bool,
) -> tuple[LoweredCall, bool]:
    """The call, and whether a step of it is oneDNN's."""
    specs = op.result_specs([x._spec for x in inputs])
    if len(fates) != len(op.output_names()):
        raise MXNetError(f"has {len(op.output_names())} outputs, but out has {len(fates)}")
    of_hidden: Fate = NEW if keeps_hidden else DROPPED
    fates = [*fates, *[of_hidden] * len(op.hidden_names())]
    arrays = [*inputs, *given]
    slots = slots_for([x._spec for x in arrays], _native.overlaps(arrays, len(inputs)))

    unassigned, destinations = iter(slots[len(inputs) :]), []
    for fate, spec in zip(fates, specs):
        if not isinstance(fate, OpReq):
            destinations.append(Destination(OpReq.kWriteTo if fate == NEW else OpReq.kNullOp, spec))
            continue
        tensor = next(unassigned)
        found = tensor.spec
        if (found.shape, found.dtype) != (spec.shape, spec.dtype):
            raise MXNetError(
                f"out is {found.dtype}{found.shape}, but the result is {spec.dtype}{spec.shape}"
            )
        destinations.append(Destination(fate, spec, tensor))
    destinations += [Destination(OpReq.kWriteInplace, x.spec, x) for x in unassigned]

    builder = Builder(threads, [slots[1].buffer] if packs else ())
    preferred = current.settings.preferred
    timer = tracing.timer(op.name)
    if timer:
        builder.run(timer.start, [], [])
    results = lower(builder, op, "", slots[: len(inputs)], destinations, preferred)
    if timer:
        builder.run(timer.stop, [], [])
    fresh = [x for x, d in zip(results, destinations) if x is not None and d.tensor is None]
    for tensor in fresh:
        tensor.buffer.is_slot = True
    derivations = builder.derivations()
    every = slots + [each.result for each in derivations] + fresh
    program = assemble(builder.steps, every, [plan_arena(builder.steps)], threads)
    call: Any = _native.lowered_call(program, [tensor.spec for tensor in fresh])
    call = _PackedCall(call, derivations, slots) if packs else call
    return call, any(step.library == "onednn" for step in builder.steps)
