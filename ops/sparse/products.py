"""The elementwise product of two sparse tensors, and the norm of one."""

from __future__ import annotations

from addback.ops.definitions.elementwise.arithmetic import ElemwiseMul
from addback.ops.definitions.reduce.statistics import Norm
from addback.ops.lowering.emit import writing_step
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.sparse_moves import form_of


@kernel("native", ElemwiseMul, sparse=True)
def multiply(op: ElemwiseMul, call: Call) -> Kernel:
    """In one pass, where the kernel of formulas would first widen both to the same keys."""
    (output,) = call.outputs
    is_alike = output.is_sparse and all(x.stype == output.stype for x in call.inputs)
    require(is_alike, "the storage types differ")
    emit = writing_step("sparse_multiply", form_of(output), ("lhs", "rhs"), ("out",))
    return Kernel(call.inputs, [output], emit)


@kernel("native", Norm, sparse=True)
def norm(op: Norm, call: Call) -> Kernel:
    (data,), (output,) = call.inputs, call.outputs
    require(data.is_sparse and op.ord == 2 and output.size == 1, "not a whole Euclidean norm")
    return Kernel([data], [output], writing_step("sparse_norm", form_of(data), ("x",), ("out",)))
