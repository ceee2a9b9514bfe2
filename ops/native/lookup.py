"""Reading by indices, and the gradients, which add to the elements that were read and no others."""

from __future__ import annotations

import math

from addback.core.spec import Spec
from addback.core.types import Shape
from addback.ops.definitions.index.embedding import Embedding, EmbeddingGradient
from addback.ops.definitions.index.gathering import BatchTake, OneHot, Pick, Take
from addback.ops.definitions.index.sequence import SequenceMask
from addback.ops.lowering.emit import native_step, writing_step
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import plain

Lookup = Embedding | EmbeddingGradient | Take | Pick | BatchTake
_INDICES = ("indices", "index")


def _parameters(op: Lookup, table: Shape, indices: Spec) -> dict[str, object]:
    if isinstance(op, Take | Pick):
        axis, mode = op.axis % len(table), op.mode
    else:
        axis, mode = int(isinstance(op, BatchTake)), "clip"
    return {
        "outer": math.prod(table[:axis]),
        "size": table[axis],
        "inner": math.prod(table[axis + 1 :]),
        "clips": mode == "clip",
        "wraps": mode == "wrap",
        "index_dtype": indices.dtype,
        **({"count": indices.size} if _routine(op) == "take" else {}),
    }


def _routine(op: Lookup) -> str:
    return "pick" if isinstance(op, Pick | BatchTake) else "take"


@kernel("native", Embedding, numbers=("data",))
@kernel("native", Take, Pick, BatchTake, numbers=_INDICES)
def forward(op: Lookup, call: Call) -> Kernel:
    reads = ["indices", "data"] if isinstance(op, Embedding) else ["data", "indices"]
    given = dict(zip(reads, call.inputs))
    parameters = _parameters(op, given["data"].shape, given["indices"])
    emit = native_step(_routine(op), parameters, reads, ["out"])
    return Kernel([plain(spec) for spec in call.inputs], call.outputs, emit, accumulates={0})


@kernel("native", EmbeddingGradient, numbers=("data",))
@kernel("native", Take, Pick, BatchTake, method="backward", numbers=_INDICES)
def backward(op: Lookup, call: Call) -> Kernel:
    table, indices = call.outputs[0].shape, call.inputs[1]
    require(max(*table, indices.size) < 2**32, "it sorts positions of 32 bits")
    parameters = _parameters(op, table, indices)
    emit = native_step(f"{_routine(op)}_backward", parameters, ["grad", "indices"], ["out"])
    return Kernel([plain(spec) for spec in call.inputs], call.outputs, emit, accumulates={0})


@kernel("native", OneHot, numbers=_INDICES)
def one_hot(op: OneHot, call: Call) -> Kernel:
    (indices,) = call.inputs
    parameters = {"count": indices.size, "depth": op.depth, "index_dtype": indices.dtype}
    values = {"on": op.on_value, "off": op.off_value}
    emit = writing_step("one_hot", parameters | values, ["indices"], ["out"])
    return Kernel([plain(indices)], call.outputs, emit)


@kernel("native", SequenceMask, numbers=("sequence_length",))
@kernel("native", SequenceMask, method="backward", numbers=("sequence_length",))
def sequence_mask(op: SequenceMask, call: Call) -> Kernel:
    require(op.use_sequence_length, "without lengths it only copies")
    data, lengths = map(plain, call.inputs)
    parameters = {
        "time": data.shape[op.axis],
        "batch": lengths.size,
        "inner": math.prod(data.shape[2:]),
        "is_time_first": op.axis == 0,
        "value": op.value if call.op is op else 0,
        "length_dtype": lengths.dtype,
    }
    emit = native_step("sequence_mask", parameters, ["data", "lengths"], ["out"])
    return Kernel([data, lengths], [data], emit, {0: {0}}, accumulates={0})
