"""The one cache of lowered imperative calls."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from addback.core import _native, settings
from addback.core.arena import plan_arena
from addback.core.errors import MXNetError, blame
from addback.core.program import assemble
from addback.core.requests import OpReq
from addback.core.spec import Spec
from addback.core.steps import Buffer, Tensor, slots_for
from addback.ops.gradient import Backward
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.commit import Destination
from addback.ops.lowering.lower import lower
from addback.ops.operator import Op

CAPACITY = 1024

# run(array type, inputs, destinations, scalars) returns the new results. It owns no buffer.
LoweredCall = Callable[..., list[Any]]

# Least recently used first. Each operation on it is atomic under the GIL, so it needs no lock.
CALLS: OrderedDict[Hashable, LoweredCall] = OrderedDict()


def lower_call(
    key: Hashable,
    op: Op,
    inputs: Sequence[_native.RawArray],
    given: Sequence[_native.RawArray],
    reqs: Sequence[OpReq],
    keeps_hidden: bool,
) -> LoweredCall:
    """Lower and cache a call. `given` holds the outputs that `reqs` is for, then updated inputs."""
    threads = _native.default_threads()
    with blame(op.culprit()):
        call = _native.with_threads(
            threads, lambda: _lower(op, inputs, given, reqs, keeps_hidden, threads)
        )
    if not op.is_stateful:
        CALLS[key] = call
    if len(CALLS) > CAPACITY:
        CALLS.popitem(last=False)
    return call


def _slots(inputs: Sequence[_native.RawArray], given: Sequence[_native.RawArray]) -> list[Tensor]:
    """The key does not tell whether two inputs are one array, so they share no slot by chance."""
    slots = slots_for([*inputs, *given])
    written = {tensor.buffer for tensor in slots[len(inputs) :]}
    for index, (buffer, spec, _) in enumerate(slots[: len(inputs)]):
        if buffer not in written:
            own = Buffer(spec.nbytes, is_slot=True)
            own.entangled = tuple(other for other in buffer.entangled if other in written)
            for other in own.entangled:
                other.entangled += (own,)
            slots[index] = Tensor(own, spec)
    return slots


def _lower(
    op: Op,
    inputs: Sequence[_native.RawArray],
    given: Sequence[_native.RawArray],
    reqs: Sequence[OpReq],
    keeps_hidden: bool,
    threads: int,
) -> LoweredCall:
    shapes = op.result_shapes([x._spec.shape for x in inputs])
    dtypes = op.result_dtypes([x._spec.dtype for x in inputs])
    slots = _slots(inputs, given)
    outputs, updated = slots[len(inputs) :][: len(reqs)], slots[len(inputs) + len(reqs) :]
    visible = len(op.output_names())
    if reqs and len(reqs) != visible:
        raise MXNetError(f"has {visible} outputs, but out has {len(reqs)}")

    destinations = []
    for index, spec in enumerate(map(Spec, shapes, dtypes)):
        if index < len(reqs):
            found = outputs[index].spec
            if (found.shape, found.dtype) != (spec.shape, spec.dtype):
                raise MXNetError(
                    f"out is {found.dtype}{found.shape}, but the result is {spec.dtype}{spec.shape}"
                )
            destinations.append(Destination(reqs[index], spec, outputs[index]))
        else:
            is_needed = op.needed[index] if isinstance(op, Backward) else index < visible
            req = OpReq.kWriteTo if is_needed or keeps_hidden else OpReq.kNullOp
            destinations.append(Destination(req, spec))
    destinations += [Destination(OpReq.kWriteInplace, x.spec, x) for x in updated]

    builder = Builder(threads)
    preferred = settings.current.settings.preferred
    results = lower(builder, op, "", slots[: len(inputs)], destinations, preferred)
    fresh = [x for x, d in zip(results, destinations) if x is not None and d.tensor is None]
    for tensor in fresh:
        tensor.buffer.is_slot = True
    program = assemble(builder.steps, slots + fresh, plan_arena(builder.steps), threads)
    return _native.lowered_call(program, [tensor.spec for tensor in fresh])
