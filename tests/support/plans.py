"""What must hold of every plan, worked out afresh from what its steps read and write."""

from collections import defaultdict
from itertools import combinations, groupby

import numpy as np

import addback as mx
from addback.core import _native
from addback.core.spec import Strided
from addback.executor import workspace


def plan_faults(plan, executor):
    """All that is wrong with one of an executor's plans."""
    adds = _additions(plan.steps)
    return [
        *_misplaced(plan),
        *_unwritten_reads(plan, adds),
        *_spoilt_for_backward(plan),
        *_written_arguments(plan, executor),
        *_gradient_faults(plan, executor, adds),
    ]


def poison_memory(executor, plan):
    """Fill the memory of the next run with NaN, to expose a read of what is not written."""
    executor._latest = None
    scratch = workspace._Scratch()
    saved, scratch.memory = (mx.nd.full(plan.arena_bytes + 1, 255, dtype="uint8") for _ in range(2))
    executor._owner.workspace._spare[:], workspace._IDLE[:] = [saved], [scratch]


def padding_faults(plan, executor):
    """After a run of all its steps: blocked tensors, bound or not, with dirty padding."""
    faults, reused, bound = [], np.zeros(plan.arena_bytes, bool), bound_arrays(plan, executor)
    for step in reversed(plan.steps):
        for tensor in step.writes:
            spec, memory, start = tensor.spec, bound.get(tensor.buffer), tensor.offset
            if not tensor.buffer.is_slot:
                span = reused[start + _start(plan, tensor.buffer) :][: spec.nbytes]
                is_intact, span[:] = not span.any(), True
                if not is_intact:
                    continue
                is_saved = tensor.buffer in plan._saved.offsets
                memory = (executor._latest[1].block if is_saved else workspace._IDLE[-1]).memory
                start += arena_of(plan, tensor.buffer).offsets[tensor.buffer]
            if memory is not None and spec.tag and not spec.is_dense:
                array = _native.view(mx.nd.NDArray, memory, spec, start)
                if np.count_nonzero(array._stored()) != np.count_nonzero(array.asnumpy()):
                    faults.append(f"{step} leaves padding that is not zero")
        if step.scratch:
            reused[_start(plan, step.scratch) :][: step.scratch.nbytes] = True
    return faults


def bound_arrays(plan, executor):
    """The executor's array for each buffer that is a variable or a gradient."""
    arrays = {"variable": executor.arg_dict | executor.aux_dict, "gradient": executor.grad_dict}
    ports = plan._lowered.ports.items()
    return {x.buffer: arrays[port.kind][port.key] for port, x in ports if port.kind in arrays}


def arena_of(plan, buffer):
    return next(arena for arena in (plan._saved, *plan._scratch) if buffer in arena.offsets)


def _start(plan, buffer):
    """An address, as if scratch memory followed what forward saves."""
    arena = arena_of(plan, buffer)
    return arena.offsets[buffer] + (0 if arena is plan._saved else plan._saved.nbytes)


def _additions(steps):
    """Whether each step adds to each buffer that it writes, or None if its label leaves that open.

    A label has the requests of a kernel's outputs, but a kernel may have several steps, and they
    may write temporaries too.
    """
    adds = {}
    for _, call in groupby(steps, lambda step: (step.node, step.op)):
        kernels = defaultdict(list)
        for step in call:
            kernels[step.kind, step.reqs].append(step)
        for (_, reqs), parts in kernels.items():
            every = [req.name == "kAddTo" for req in reqs]
            wanted = [req.name == "kAddTo" for req in reqs if req.name != "kNullOp"]
            written = list(dict.fromkeys(x.buffer for step in parts for x in step.writes))
            known = {} if any(wanted) else dict.fromkeys(written, False)
            if all(wanted):
                known |= {buffer: True for buffer in written if buffer.is_slot}
            if len(parts) == 1 or all(buffer.is_slot for buffer in written):
                for flags in (every, wanted):
                    known |= dict(zip(written, flags)) if len(flags) == len(written) else {}
            adds |= {(step, x.buffer): known.get(x.buffer) for step in parts for x in step.writes}
    return adds


def _misplaced(plan):
    times = defaultdict(list)
    for time, step in enumerate(plan.steps):
        for tensor in step.reads + step.writes:
            times[tensor.buffer].append(time)
            if not 0 <= tensor.offset <= tensor.buffer.nbytes - tensor.spec.nbytes:
                yield f"{step} reaches outside a buffer"
        if step.scratch:
            times[step.scratch].append(time)
    boxes = []
    for buffer, (first, *later) in times.items():
        if not buffer.is_slot and buffer.nbytes:
            start, last = _start(plan, buffer), max([first, *later])
            if not 0 <= start <= plan.arena_bytes - buffer.nbytes:
                yield f"{plan.steps[first]} reaches outside the arena"
            if first < len(plan._lowered.forward) <= last:  # backward may run again
                if buffer not in plan._saved.offsets:
                    yield f"{plan.steps[first]} leaves its result in scratch memory"
                last = len(plan.steps)
            boxes.append((first, last, start, start + buffer.nbytes))
    for (first, last, start, end), (born, _, low, high) in combinations(boxes, 2):
        if born <= last and max(start, low) < min(end, high):
            yield f"live buffers of {plan.steps[first]} and {plan.steps[born]} overlap"


def _unwritten_reads(plan, adds):
    written = {}

    def flags(tensor):
        whole = written.setdefault(tensor.buffer, np.zeros(tensor.buffer.nbytes, bool))
        span, size = whole[tensor.offset :][: tensor.spec.nbytes], tensor.spec.dtype.itemsize
        if not isinstance(tensor.spec.layout, Strided):
            return span
        shape, strides, start = tensor.region
        steps = (*(stride * size for stride in strides), 1)
        return np.ndarray((*shape, size), bool, span, start * size, steps)

    for step in plan.steps:
        for tensor in (*step.reads, *(x for x in step.writes if adds[step, x.buffer])):
            if not tensor.buffer.is_slot and not flags(tensor).all():
                yield f"{step} reads what nothing has written"
        for tensor in step.writes:
            flags(tensor)[:] = True


def _spoilt_for_backward(plan):
    forward, backward = (
        plan.steps[: len(plan._lowered.forward)],
        plan.steps[len(plan._lowered.forward) :],
    )
    left = {tensor.buffer for step in forward for tensor in step.writes}
    for step in backward:
        if any(tensor.buffer in left for tensor in step.writes):
            yield f"{step} overwrites what forward left"


def writers(plan, executor, array):
    bound = bound_arrays(plan, executor)
    for step in plan.steps:
        for tensor in step.writes:
            if bound.get(tensor.buffer) is array:
                yield step, tensor.buffer


def _written_arguments(plan, executor):
    for name, array in executor.arg_dict.items():
        for step, _ in writers(plan, executor, array):
            yield f"{step} writes to the argument {name}"


def _gradient_faults(plan, executor, adds):
    has_backward = len(plan.steps) > len(plan._lowered.forward)
    for name, array in executor.grad_dict.items():
        if array is None:
            continue
        req = executor._requests.get(name, mx.OpReq.kNullOp).name if has_backward else "kNullOp"
        writes = list(writers(plan, executor, array))
        if req == "kNullOp":
            yield from (f"{step} writes to the unwanted gradient of {name}" for step, _ in writes)
            continue
        if not writes and req != "kAddTo":
            yield f"the gradient of {name} is never written"
        previous, is_started = None, req == "kAddTo"
        for step, buffer in writes:
            is_add = True if _carries(plan, buffer, step) else adds[step, buffer]
            if is_add and not is_started:
                yield f"{step} adds to the gradient of {name} before it is written"
            if is_add is False and is_started and not _continues(previous, step):
                yield f"{step} overwrites the gradient of {name}"
            previous, is_started = step, True


def _carries(plan, buffer, step):
    """Whether a step writes back a buffer's old contents, as an addition by way of a copy does."""
    carriers = {buffer}
    for earlier in plan.steps[: plan.steps.index(step)]:
        if any(x.buffer in carriers for x in earlier.reads):
            carriers.update(x.buffer for x in earlier.writes)
    if step.reads:
        return any(x.buffer in carriers for x in step.reads)
    following = plan.steps[plan.steps.index(step) + 1 :][:1]  # it clears the way for that step
    return any(x.buffer in carriers - {buffer} for later in following for x in later.reads)


def _continues(previous, step):
    """Whether two steps are parts of one write. A copy is whole, unless it only cleared memory."""
    if previous is None or (previous.node, previous.op) != (step.node, step.op):
        return False
    is_copy = step.kind != "kernel" or step.node.endswith("_gradient")
    return not (is_copy and previous.reads)
