"""The gradient of a slice, which adds into its region of an array in any layout."""

from __future__ import annotations

from collections.abc import Sequence

from addback.core import _native, tags
from addback.core.types import FLOAT32, FLOAT64
from addback.ops.definitions.shape.slicing import Unslice
from addback.ops.formula import as_term
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.evaluate import copying, evaluation
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import plain, shared_layout, strided_result, unblocked

MAX_OFFSETS = 4096  # beyond, a table costs more to make than NumPy's strides do to run


@kernel("native", Unslice, dtype=None, strided=True)
def unslice(op: Unslice, call: Call) -> Kernel:
    part, whole = unblocked(call.inputs[0]), strided_result(call, 0, call.inputs[0])
    if part.dtype != FLOAT32 or call.homes[0] not in (None, whole.layout):
        return _scattered(op, call._replace(inputs=[call.inputs[0].packed()]))

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        if not adds[0]:
            builder.run(*evaluation(as_term(0), [], outputs[0], False, call.threads))
        region = outputs[0].part(outputs[0].region.sliced(op.ranges(whole.shape)))
        builder.run(*copying(inputs[0], region, adds[0], call.threads))

    return Kernel([part], [whole], emit, accumulates={0}, detail="region")


def _scattered(op: Unslice, call: Call) -> Kernel:
    """By tables of offsets, which serve float64 and blocked layouts too."""
    (part,), home = call.inputs, call.homes[0]
    tag = home if isinstance(home, str) else shared_layout(call.inputs)
    require(part.dtype in (FLOAT32, FLOAT64), f"no kernel for {part.dtype}")
    require(part.shape, "it has no axes")
    require(tag != tags.DEFAULT or sum(part.shape) <= MAX_OFFSETS, "an axis is long")
    whole, axes = call.outputs[0].laid_out(tag), list(range(len(part.shape)))
    if tags.is_blocked(whole.shape, tag) or tags.is_blocked(part.shape, tag):
        part = plain(part)
    else:  # both are walked in the order of their memory
        part = part.laid_out(tag)
        axes.sort(key=tags.strides(part.shape, tag).__getitem__, reverse=True)
    tables = tags.offset_tables(op.ranges(whole.shape), whole.shape, tag)
    region = {
        "shape": [part.shape[axis] for axis in axes],
        "offsets": [offset for axis in axes for offset in tables[axis]],
        "start": 0,
        "size": part.size,
        "dtype": part.dtype,
    }

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        if not adds[0]:
            builder.run(*_native.kernel("zero_bytes", {"nbytes": whole.nbytes}, out=outputs[0]))
        parameters = region | {"adds": adds[0]}
        builder.run(*_native.kernel("scatter", parameters, x=inputs[0], out=outputs[0]))

    return Kernel([part], [whole], emit, accumulates={0}, detail="scatter")
