"""Keeping the running statistics of Gluon's layers that no gradient will reach.

MXNet moves them in backward. So fixing a backbone's parameters fixes its statistics too, and
fine-tuning scripts rely on it. `passes/freeze.py` does the same within a graph.
"""

from __future__ import annotations

from collections.abc import Sequence

from addback.core.requests import OpReq
from addback.ndarray.autograd.tape import Leaf, Produced, Record, source_of
from addback.ndarray.handle import Handle
from addback.ops.gradient import gradient_targets
from addback.ops.operator import Op


def is_parameter(array: Handle) -> bool:
    return array._packings is not None


def frozen_if_fixed(op: Op, inputs: Sequence[Handle]) -> Op:
    """The operator to record for this call, which updates some of its inputs."""
    if not (op.auxiliary and is_parameter(inputs[-1])):
        return op
    # From the last, since gamma or beta mostly answers at once.
    is_trained = any(_is_trained(source_of(inputs[i])) for i in reversed(gradient_targets(op)))
    return op if is_trained else op.frozen(())


def _is_trained(start: Leaf | Produced | None) -> bool:
    """Whether a gradient can flow from there to a leaf that wants one."""
    waiting = [start]
    seen: set[Record] = set()
    while waiting:
        origin = waiting.pop()
        if isinstance(origin, Produced) and origin.record.is_trained is None:
            record = origin.record
            if record not in seen and record.inputs:
                seen.add(record)
                waiting += [record.inputs[i].origin for i in gradient_targets(record.op)]
        elif origin and (
            origin.req is not OpReq.kNullOp
            if isinstance(origin, Leaf)
            else origin.record.is_trained
        ):
            if isinstance(start, Produced):
                start.record.is_trained = True
            return True
    for record in seen:
        record.is_trained = False
    return False
