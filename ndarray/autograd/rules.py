"""Gradient rules, each traced once for the forms of its operands and then repeated from a list.

Tracing a rule costs more than running its kernels on small arrays.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from addback.core import settings
from addback.core.memo import Memo
from addback.core.types import DType, Shape
from addback.ndarray.autograd.deferred import Deferred, Promise, Trace
from addback.ndarray.autograd.tape import state
from addback.ops.gradient import Namespace, input_gradients
from addback.ops.operator import Op
from addback.ops.registry import REGISTRY


class _Traced(NamedTuple):
    """Promises are numbered: the inputs, results and gradients, then the outputs of each call."""

    calls: Sequence[tuple[Op, Sequence[int], Sequence[tuple[Shape, DType]]]]
    terms: Sequence[int | None]


_TRACED: Memo[_Traced] = Memo()


def apply_rule(
    trace: Trace,
    op: Op,
    inputs: Sequence[Promise],
    results: Sequence[Promise],
    grads: Sequence[Promise | None],
    needed: Sequence[bool],
) -> Sequence[Promise | None]:
    """As `input_gradients`."""
    known = [*inputs, *results, *filter(None, grads)]
    key = _key(op, inputs, grads, needed)
    if traced := _TRACED.get(key):
        for part, reads, forms in traced.calls:
            outputs = [Promise(*form) for form in forms]
            trace.calls.append(Deferred(part, [known[i] for i in reads], outputs))
            known += outputs
        return [None if i is None else known[i] for i in traced.terms]
    start = len(trace.calls)
    terms = input_gradients(Namespace(trace.apply), op, inputs, results, grads, needed)
    if key is not None:
        _TRACED.keep(key, _listed(known, trace.calls[start:], terms))
    return terms


def _key(
    op: Op, inputs: Sequence[Promise], grads: Sequence[Promise | None], needed: Sequence[bool]
) -> Hashable:
    """None unless the rule is a function of what this holds."""
    if op.is_stateful or op.subgraphs or REGISTRY.get(op.name) is not type(op):
        return None
    scalars = repr(op.scalar_values()) if op.scalars else ""  # text tells 0.0 from -0.0
    forms = [(x.shape, x.dtype) for x in inputs]
    modes = state.training, settings.current.settings.np_shape
    return op.key, scalars, modes, *forms, *needed, *[grad is None for grad in grads]


def _listed(
    given: Sequence[Promise], calls: Sequence[Deferred], terms: Sequence[Promise | None]
) -> _Traced:
    every = [*given, *(y for call in calls for y in call.outputs)]
    numbers = {promise: number for number, promise in enumerate(every)}
    listed = [
        (op, [numbers[x] for x in inputs], [(y.shape, y.dtype) for y in outputs])
        for op, inputs, outputs in calls
    ]
    return _Traced(listed, [None if term is None else numbers[term] for term in terms])
