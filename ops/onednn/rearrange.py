"""Concat, and the operators that are reorders of strided memory: slice_axis and transpose."""

from __future__ import annotations

from collections.abc import Sequence

from addback.core import tags
from addback.core._native import dnnl
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.ops.definitions.rearrange import Concat, Transpose
from addback.ops.definitions.slicing import SliceAxis
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import channels_last, unblocked
from addback.ops.lowering.transfer import reorder_routine
from addback.ops.onednn.primitive import primitive

MAX_RANK = 6  # the most that oneDNN's reorders are tested with


@kernel("onednn", Concat)
def concat(op: Concat, call: Call) -> Kernel:
    output = call.outputs[0]
    require(len(output.shape) <= MAX_RANK, "too many axes")
    if any(spec.tag not in (None, tags.DEFAULT) for spec in call.inputs):
        output = channels_last(output)
    parts = [spec.laid_out(output.layout) for spec in call.inputs]
    axis = op.dim % len(output.shape)
    design = dnnl.concat([part.describe() for part in parts], output.describe(), axis)
    takes = {dnnl.MULTIPLE_SRC + i: part for i, part in enumerate(parts)}
    return primitive(design, takes, {dnnl.DST: output})


@kernel("onednn", SliceAxis)
def slice_axis(op: SliceAxis, call: Call) -> Kernel:
    data, strides = strided(call.inputs[0])
    axis, begin, _ = op.bounds(data.shape)
    return strided_copy(data, strides, begin * strides[axis], call.outputs[0].laid_out(data.layout))


@kernel("onednn", Transpose)
def transpose(op: Transpose, call: Call) -> Kernel:
    data, strides = strided(call.inputs[0])
    return strided_copy(data, [strides[axis] for axis in op.order(data.shape)], 0, call.outputs[0])


def strided(given: Spec) -> tuple[Spec, list[int]]:
    require(0 < len(given.shape) <= MAX_RANK, "too many axes, or none")
    spec = unblocked(given)
    assert spec.tag is not None
    return spec, tags.strides(spec.shape, spec.tag)


def strided_copy(data: Spec, strides: Sequence[int], skip: int, output: Spec) -> Kernel:
    """The kernel whose output is `data`'s memory read with `strides`, from element `skip` on."""
    source = dnnl.Desc(output.shape, strides)

    def emit(
        builder: Builder, inputs: Sequence[Tensor], outputs: Sequence[Tensor], adds: Sequence[bool]
    ) -> None:
        rest = inputs[0].seen_as(Spec((data.size - skip,)), skip * data.dtype.itemsize)
        builder.run(reorder_routine(source, output.describe(), adds[0]), [rest], outputs)

    return Kernel([data], [output], emit, accumulates={0}, detail="reorder")
