"""Concat, and the operators that are reorders of strided memory: slices and transpose."""

from __future__ import annotations

from collections.abc import Sequence

from addback.core import tags
from addback.core._native import dnnl
from addback.core.spec import Spec
from addback.ops.definitions.shape.rearrange import Concat, Permutation
from addback.ops.definitions.shape.slicing import Slice, SliceAxis, SliceChannel
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import channels_last, plain, unblocked
from addback.ops.lowering.transfer import reorder_routine
from addback.ops.onednn.primitive import MAX_RANK, primitive


@kernel("onednn", Concat)
def concat(op: Concat, call: Call) -> Kernel:
    output = call.outputs[0]
    require(len(output.shape) <= MAX_RANK, "too many axes")
    if any(spec.tag not in (None, tags.DEFAULT) for spec in call.inputs):
        output = channels_last(output)
    parts = [spec.laid_out(output.layout) for spec in call.inputs]
    axis = op.dim % len(output.shape)
    descriptor = dnnl.concat([part.describe() for part in parts], output.describe(), axis)
    takes = {dnnl.MULTIPLE_SRC + i: part for i, part in enumerate(parts)}
    return primitive(descriptor, takes, {dnnl.DST: output})


@kernel("onednn", SliceAxis)
def slice_axis(op: SliceAxis, call: Call) -> Kernel:
    data, strides = _strided(call.inputs[0])
    axis, begin, _ = op.bounds(data.shape)
    return _copies(data, strides, [begin * strides[axis]], call.outputs[0].laid_out(data.layout))


@kernel("onednn", Slice)
def slice_axes(op: Slice, call: Call) -> Kernel:
    data, strides = _strided(call.inputs[0])
    skip = 0
    for axis, part in enumerate(op.slices()):
        start, _, step = part.indices(data.shape[axis])
        require(step > 0, "it cannot step backwards")
        skip, strides[axis] = skip + start * strides[axis], strides[axis] * step
    return _copies(data, strides, [skip], call.outputs[0].laid_out(data.layout))


@kernel("onednn", SliceChannel)
def split(op: SliceChannel, call: Call) -> Kernel:
    data, strides = _strided(plain(call.inputs[0]) if op.squeeze_axis else call.inputs[0])
    part = Spec(op.part_shape(data.shape), layout=data.layout)
    distance = part.shape[op.axis] * strides[op.axis]
    copies = _copies(
        data, strides, [i * distance for i, keep in enumerate(call.wanted) if keep], part
    )
    output = call.outputs[0].laid_out(data.layout)
    return copies._replace(
        gives=[output if keep else None for keep in call.wanted], accumulates=range(op.num_outputs)
    )


@kernel("onednn", Permutation)
def transpose(op: Permutation, call: Call) -> Kernel:
    data, strides = _strided(call.inputs[0])
    return _copies(data, [strides[axis] for axis in op.order(data.shape)], [0], call.outputs[0])


def _strided(given: Spec) -> tuple[Spec, list[int]]:
    require(0 < len(given.shape) <= MAX_RANK, "too many axes, or none")
    spec = unblocked(given)
    assert spec.tag is not None
    return spec, tags.strides(spec.shape, spec.tag)


def _copies(data: Spec, strides: Sequence[int], skips: Sequence[int], output: Spec) -> Kernel:
    """The kernel whose outputs are `data`'s memory read with `strides`, each after its skip."""
    source = dnnl.Desc(output.shape, strides)

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        for skip, target, add in zip(skips, outputs, adds):
            rest = inputs[0].seen_as(Spec((data.size - skip,)), skip * data.dtype.itemsize)
            builder.run(reorder_routine(source, output.describe(), add), [rest], [target])

    return Kernel([data], [output], emit, accumulates={0}, detail="reorder")
