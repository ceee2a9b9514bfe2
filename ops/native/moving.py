"""Operators that only move elements. In a graph most are views, and run no kernel at all."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback.core.spec import Strided
from addback.core.strides import Region
from addback.core.types import FLOAT32, MAX_RANK, DType
from addback.ops.definitions.shape.views import View
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.evaluate import copying
from addback.ops.lowering.kernel import Call, Kernel, kernel, require
from addback.ops.lowering.layouts import channels_last, plain, strided_result, unblocked
from addback.ops.lowering.transfer import transfer
from addback.ops.operator import Op


@kernel("native", View, dtype=None, strided=True)
def reshape(op: Op, call: Call) -> Kernel:
    source, output = call.inputs[0], call.outputs[0]
    if source.shape == output.shape and source.tag:
        output = source
    elif (region := source.region()) and not source.is_plain and isinstance(source.layout, Strided):
        # Such as a shuffle of channels, which stays channels-last if they were adjacent.
        is_image = (
            len(output.shape) > 2 and source.shape[2 - len(output.shape) :] == output.shape[2:]
        )
        is_adjacent = is_image and 1 not in region.strides[2 - len(output.shape) :]
        output = strided_result(call, 0, channels_last(output) if is_adjacent else output)
        place = output.region()
        output = output if place and place.reshaped(source.shape) else plain(output)
    else:
        source = plain(source)

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        (data,), (out,) = inputs, outputs
        if source.is_plain and source.shape != output.shape:
            data = data.seen_as(output)
        elif source.shape != output.shape:
            out = out.split(source.shape)
        transfer(builder, data, out, "kernel", adds[0])

    takes = [source, *[None] * (len(call.inputs) - 1)]
    return Kernel(takes, [output], emit, in_place={0: {0}}, accumulates={0})


@kernel("native", Op, dtype=None, strided=True, needs="regions")
def select(op: Any, call: Call) -> Kernel:
    """`regions` has the elements of each output in their order, though perhaps in more axes."""
    data = unblocked(call.inputs[0])
    whole = data.region()
    regions: list[Region] = op.regions(whole, *(spec.shape for spec in call.inputs[1:]))
    can_add = _check(data.dtype, len(regions[0].shape))
    gives = []
    for index, (region, output) in enumerate(zip(regions, call.outputs)):
        # A transposition is asked for in order to have its result in that order.
        keeps_order = sorted(region.strides, reverse=True) != list(region.strides)
        spec = strided_result(call, index, data if keeps_order else output)
        place = spec.region()
        gives.append(spec if place and place.reshaped(region.shape) else output)

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        wanted = (region for region, keep in zip(regions, call.wanted) if keep)
        for region, out, add in zip(wanted, outputs, adds):
            target = out.split(region.shape)
            builder.run(*copying(inputs[0].part(region), target, add, call.threads))

    return Kernel(
        takes=[data, *[None] * (len(call.inputs) - 1)],
        gives=[spec if keep else None for spec, keep in zip(gives, call.wanted)],
        emit=emit,
        accumulates=range(len(gives)) if can_add else (),
        detail="copy",
    )


@kernel("native", Op, dtype=None, strided=True, needs="places")
def join(op: Any, call: Call) -> Kernel:
    can_add = _check(call.outputs[0].dtype, len(call.outputs[0].shape))
    parts = [unblocked(spec) for spec in call.inputs]
    output = strided_result(call, 0, min(parts, key=lambda spec: spec.packed().is_plain))

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        places = op.places(outputs[0].region, [spec.shape for spec in parts])
        for part, place in zip(inputs, places):
            builder.run(*copying(part, outputs[0].part(place), adds[0], call.threads))

    return Kernel(parts, [output], emit, accumulates={0} if can_add else (), detail="copy")


def _check(dtype: DType, rank: int) -> bool:
    """Decline what the kernel cannot copy, and return whether it can add too."""
    require(dtype.itemsize >= 4, f"no kernel for {dtype}")
    require(rank < MAX_RANK, "too many axes")
    return bool(dtype == FLOAT32)
