"""Joining the formulas of neighbouring operators, so that the values between them stay in cache."""

from __future__ import annotations

from addback.core.memo import Memo
from addback.core.types import FLOAT32, Shape
from addback.executor.compiler.graph import Task, Value
from addback.executor.compiler.rewrites.producers import Producers
from addback.ops import formula
from addback.ops.definitions.elementwise.chain import Chain, Link
from addback.ops.definitions.reduce.reduction import Reduction
from addback.ops.lowering.evaluate import MAX_INPUTS
from addback.ops.operator import Op

MAX_TERMS = 32  # more make the tiles so small that a pass over memory is no slower

_TERMS: Memo[int] = Memo()


def chain(task: Task, producers: Producers) -> Task | None:
    last = _as_chain(task) if any(map(producers.sole, task.inputs)) else None
    if last is None:
        return None
    op, shapes = last.last_call()
    shape = shapes[0] if isinstance(op, Reduction) else task.outputs[0].shape
    for value in task.inputs:
        # A value that is broadcast would be computed again for each of its uses.
        before = producers.sole(value) if value.shape == shape else None
        first = _as_chain(before) if before and before.is_backward == task.is_backward else None
        if not before or not first or isinstance(first.last_call()[0], Reduction):
            continue
        inputs = tuple(dict.fromkeys(x for x in (*before.inputs, *task.inputs) if x is not value))
        if first.terms + last.terms + len(inputs) <= MAX_TERMS and len(inputs) <= MAX_INPUTS:
            joined = _joined(inputs, (first, before), (last, task))
            return task._replace(op=joined, inputs=inputs)
    return None


def _as_chain(task: Task) -> Chain | None:
    if isinstance(task.op, Chain):
        return task.op
    if len(task.outputs) != 1 or task.op.shape_only or any(x.dtype != FLOAT32 for x in task.inputs):
        return None
    shapes = [x.shape for x in task.inputs]
    key = task.op.key, *shapes
    if (terms := _TERMS.get(key)) is None:
        terms = _TERMS.keep(key, _count_terms(task.op, shapes))
    if terms < 0:
        return None
    return Chain(
        links=(Link(task.op, tuple(range(len(shapes)))),),
        shapes=(*shapes, task.outputs[0].shape),
        terms=terms,
    )


def _count_terms(op: Op, shapes: list[Shape]) -> int:
    """Those of its formula, besides the inputs. -1 if it has no formula."""
    terms = formula.terms_of(op, formula.inputs(len(shapes)), shapes)
    return -1 if terms is None else sum(x.primitive != "input" for x in terms[0].in_order())


def _joined(inputs: tuple[Value, ...], *parts: tuple[Chain, Task]) -> Chain:
    places = {value: position for position, value in enumerate(inputs)}
    links: list[Link] = []
    shapes = [value.shape for value in inputs]
    for part, task in parts:
        own = [
            *(places[x] for x in task.inputs),
            *range(len(shapes), len(shapes) + len(part.links)),
        ]
        links += [Link(op, tuple(own[i] for i in reads)) for op, reads in part.links]
        shapes += part.shapes[len(task.inputs) :]
        places[task.outputs[0]] = len(shapes) - 1
    return Chain(
        links=tuple(links), shapes=tuple(shapes), terms=sum(part.terms for part, _ in parts)
    )
