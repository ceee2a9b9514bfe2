"""Formulas that keep zero, on the stored values alone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback.core import _native
from addback.core.spec import CSR, Spec
from addback.core.steps import Tensor
from addback.ops import formula
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.evaluate import evaluation, fits
from addback.ops.lowering.kernel import Call, Kernel, Unsupported, kernel, require
from addback.ops.lowering.layouts import plain_if_dense
from addback.ops.lowering.sparse_moves import form_of
from addback.ops.lowering.transfer import transfer
from addback.ops.operator import Op

BLOCK = 2048  # values, few enough for the first-level cache


def on_values(builder: Builder, term: formula.Term, inputs: Tensors, out: Tensor) -> None:
    """Emit out = `term`, for inputs that have the same keys."""
    blocks = [builder.temporary(Spec((BLOCK,))) for _ in inputs]
    routine, read, _ = evaluation(term, blocks, builder.temporary(Spec((BLOCK,))), False, 1)
    parameters = {"routine": routine, "block": BLOCK, "width": form_of(out.spec)["width"]}
    used = [inputs[blocks.index(block)] for block in read]
    builder.run(*_native.kernel("sparse_on_values", parameters, inputs=used, out=out))


@kernel("native", Op, sparse=True, needs="formula")
@kernel("native", Op, method="backward", sparse=True, needs="backward_formula")
def expression(_: Op, call: Call) -> Kernel:
    output, takes = call.outputs[0], [plain_if_dense(x) for x in call.inputs]
    is_on_entries = output.is_sparse and call.op.sparse_inputs(*call.inputs)
    require(
        is_on_entries and type(call.op).sparse_reference is Op.sparse_reference, "not elementwise"
    )
    scalars: Any = [formula.Term("scalar", number=i) for i in range(len(call.op.scalars))]
    op, shapes = call.op.with_scalars(scalars), [spec.shape for spec in takes]
    terms = formula.terms_of(op, formula.inputs(len(shapes)), shapes)
    if terms is None or not all(fits(term.in_order()) for term in terms):
        raise Unsupported("it has no formula")

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        aligned = _aligned(builder, inputs)
        for term, out in zip((t for t, keep in zip(terms, call.wanted) if keep), outputs):
            on_values(builder, term, aligned, out)

    gives = [spec if keep else None for spec, keep in zip(call.outputs, call.wanted)]
    return Kernel(takes, gives, emit, {0: {0}} if len(takes) == 1 else {}, detail="formula")


def _aligned(builder: Builder, inputs: Tensors) -> list[Tensor]:
    """Each input as a sparse tensor with the keys of all the sparse ones."""
    sparse = list(dict.fromkeys(x for x in inputs if x.spec.is_sparse))
    spec, aligned = sparse[0].spec, {x: x for x in sparse}
    for x in sparse if len(sparse) > 1 else ():
        wider = aligned[x] = builder.temporary(spec)
        transfer(builder, x, wider, "reorder")
        for other in (other for other in sparse if other is not x):
            step = _native.kernel(
                "sparse_merge", {**form_of(spec), "adds": False}, x=other, out=wider
            )
            builder.helper(*step, "align", "reorder")
    for x in (x for x in inputs if x not in aligned):
        row_step, *steps = x.region.broadcast(spec.shape).strides
        columns, column_step = (spec.shape[1], steps[0]) if spec.stype == CSR else (1, 0)
        parameters = {"columns": columns, "row_step": row_step, "column_step": column_step}
        parameters["width"], aligned[x] = form_of(spec)["width"], builder.temporary(spec)
        operands = {"x": x, "model": aligned[sparse[0]], "out": aligned[x]}
        builder.helper(
            *_native.kernel("sparse_sample", parameters, **operands), "sample", "reorder"
        )
    return [aligned[x] for x in inputs]
