"""The one kernel of every operator that has a formula: elementwise, broadcasting or reducing."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from addback.core import tags
from addback.core.spec import Spec, Strided
from addback.ops import formula
from addback.ops.definitions.elementwise.chain import Chain
from addback.ops.definitions.reduce.reduction import Reduction
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.evaluate import evaluation, fits, flat_evaluation
from addback.ops.lowering.kernel import Call, Kernel, Unsupported, kernel, require
from addback.ops.lowering.layouts import shared_layout, strided_result, unblocked
from addback.ops.operator import Op


@kernel("native", Op, strided=True, needs="formula")
@kernel("native", Op, method="backward", strided=True, needs="backward_formula")
def expression(_: Op, call: Call) -> Kernel:
    # The scalars may differ on each run, so the formula gets terms in the place of their values.
    scalars: Any = [formula.Term("scalar", number=i) for i in range(len(call.op.scalars))]
    op, shapes = call.op.with_scalars(scalars), [spec.shape for spec in call.inputs]
    terms = formula.terms_of(op, formula.inputs(len(shapes)), shapes)
    if terms is None:
        raise Unsupported("it has no formula")
    parts = [term.in_order() for term in terms]
    require(all(map(fits, parts)), "the formula is too long")
    used = sorted({int(x.number) for terms in parts for x in terms if x.primitive == "input"})
    read = [call.inputs[position] for position in used] or call.inputs
    last, shapes = op.last_call() if isinstance(op, Chain) else (op, shapes)
    if isinstance(last, Reduction):
        shape, kept, reduction = shapes[0], last.kept_shape(shapes[0]), last.combines
    else:  # the gradient of an operand that was broadcast is a sum
        shape, kept, reduction = _broadcast([*read, *call.outputs]), None, "sum"
    blocked = None if kept else _common_blocked(read, call.outputs)
    model = max(read or call.outputs, key=lambda spec: (spec.size, not spec.packed().is_plain))
    gives = [
        (blocked or strided_result(call, index, model)) if wanted else None
        for index, wanted in enumerate(call.wanted)
    ]

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        by_position = dict(zip(used, inputs))
        given = [by_position.get(position, outputs[0]) for position in range(len(call.inputs))]
        wanted = (term for term, keep in zip(terms, call.wanted) if keep)
        for term, out, add in zip(wanted, outputs, adds):
            if blocked:
                builder.run(*flat_evaluation(term, given, out, add, call.threads))
                continue
            out = out if kept is None else out.split(kept)
            combines = reduction if out.spec.size < math.prod(shape) else ""
            builder.run(*evaluation(term, given, out, add, call.threads, combines, shape))

    return Kernel(
        takes=[blocked or unblocked(x) if i in used else None for i, x in enumerate(call.inputs)],
        gives=gives,
        emit=emit,
        in_place={0: used} if len(terms) == 1 else {},
        accumulates=range(len(terms)),
        detail="formula",
    )


def _broadcast(specs: Sequence[Spec]) -> tuple[int, ...]:
    rank = max(len(spec.shape) for spec in specs)
    return tuple(map(max, zip(*((1,) * (rank - len(x.shape)) + x.shape for x in specs))))


def _common_blocked(inputs: Sequence[Spec], outputs: Sequence[Spec]) -> Spec | None:
    """A blocked layout without padding, if an input has one and all operands can share it."""
    shape = outputs[0].shape
    if any(x.shape != shape or isinstance(x.layout, Strided) for x in (*inputs, *outputs)):
        return None
    tag = shared_layout(inputs)
    return outputs[0].laid_out(tag) if tags.is_blocked(shape, tag) else None
