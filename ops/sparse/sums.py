"""Copies and sums of sparse tensors, which are nothing but transfers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback.core.entries import Entries
from addback.core.spec import Sparse, Spec
from addback.core.types import FLOAT32
from addback.ops.definitions.elementwise import arithmetic
from addback.ops.definitions.elementwise.unary import Cast
from addback.ops.definitions.shape.casts import CastStorage
from addback.ops.definitions.shape.creation import Zeros, ZerosLike
from addback.ops.definitions.shape.views import BlockGrad, Copy
from addback.ops.formula import inputs as input_terms
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import plain_if_dense
from addback.ops.lowering.transfer import transfer
from addback.ops.operator import Op
from addback.ops.sparse.elementwise import on_values

_COPIES = Copy, BlockGrad, CastStorage, Cast
_SUMS = arithmetic.AddN, arithmetic.ElemwiseAdd, arithmetic.BroadcastAdd
_DIFFERENCES = arithmetic.ElemwiseSub, arithmetic.BroadcastSub


def _at_home(call: Call) -> Spec:
    """Output 0 in its destination's storage type, or else in its own."""
    home, output = call.homes[0], call.outputs[0]
    return (
        output
        if home is None
        else output.stored_as(home.stype if isinstance(home, Sparse) else "default")
    )


@kernel("native", *_COPIES, dtype=None, sparse=True)
@kernel("numpy", *_COPIES, dtype=None, sparse=True)
def copy(op: Op, call: Call) -> Kernel:
    source, output = plain_if_dense(call.inputs[0]), _at_home(call)
    # What is to be sparse on its way must not skip that, since it decides which zeros are stored.
    if call.outputs[0].stype not in (source.stype, "default"):
        output = call.outputs[0]
    require(source.is_sparse or output.is_sparse, "both are dense")

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        transfer(builder, inputs[0], outputs[0], "kernel", adds[0])

    return Kernel([source], [output], emit, {0: {0}} if source.is_sparse else {}, {0})


@kernel("numpy", Zeros, ZerosLike, dtype=None, sparse=True)
def clear(op: Op, call: Call) -> Kernel:
    output = _at_home(call)
    require(output.is_sparse, "its destination is dense")

    def step(scalars: Sequence[float], stored: Any) -> None:
        Entries.none(output).write(stored, output)

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        builder.run(step, [], outputs)

    return Kernel([None] * len(call.inputs), [output], emit, detail="clear")


@kernel("native", *_SUMS, *_DIFFERENCES, dtype=None, sparse=True)
def total(op: Op, call: Call) -> Kernel:
    """One term is copied, unless it is there already, and each other is added to it."""
    terms, output = [plain_if_dense(x) for x in call.inputs], call.outputs[0]
    subtracts = isinstance(op, _DIFFERENCES)
    require(any(x.is_sparse for x in terms), "all terms are dense")
    require(all(x.shape == output.shape for x in terms), "a term is broadcast")
    require(output.dtype.kind == "f" and output.dtype.itemsize > 2, f"no kernel for {output.dtype}")
    require(not subtracts or (output.dtype == FLOAT32 and terms[1].is_sparse), "it cannot negate")
    home = call.homes[0]
    if all(Sparse(x.stype) == home for x in terms):  # as for `a += b`, which broadcasts
        output = terms[0]
    first = next((i for i, x in enumerate(terms) if x.stype == output.stype), 0)

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        given, (out,) = list(inputs), outputs
        if subtracts:
            given[1] = builder.temporary(terms[1])
            on_values(builder, -input_terms(1)[0], inputs[1:], given[1])
        if not (start := given.pop(first)).coincides(out):
            transfer(builder, start, out, "kernel", adds[0])
        for term in given:
            transfer(builder, term, out, "kernel", adds=True)

    return Kernel(terms, [output], emit, in_place={0: {first}}, accumulates={0})
