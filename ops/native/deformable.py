"""Deformable convolutions: samples go into columns, a strip of pixels at a time, for a product."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from addback.core import _native
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.ops.definitions.nn.deformable import DeformableConvolution
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.channel_sums import sum_channels
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.kernel import Call, Kernel, kernel
from addback.ops.lowering.layouts import channels_last, plain
from addback.ops.lowering.transfer import reorder
from addback.ops.native.multiply import Finish, multiply

STRIP_VALUES = 1 << 20  # of the columns, so that the product finds them in the cache
STRIP_ROWS = 512  # the least that is worth a pass over the weights


class _Strips:
    """One call's operands, as the matrices of each strip and group."""

    def __init__(self, builder: Builder, op: DeformableConvolution, inputs: Tensors) -> None:
        self.builder, self.op = builder, op
        self.named = named = dict(zip(op.input_names(), inputs))
        self.sampled = {name: named.get(name) for name in ("data", "offset", "mask")}
        weight = named["weight"]
        self.weight = builder.derive("taps_first", [weight], channels_last(weight.spec), reorder)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """The parameters of each strip."""
        op, data, offset = self.op, self.named["data"].spec, self.named["offset"].spec
        names = "size", "outputs", "kernel", "stride", "dilate", "pad"
        axes = zip(data.shape[2:], offset.shape[2:], *op.rigid.window[:4])
        down, across = (dict(zip(names, axis)) for axis in axes)
        channels, pixels = data.shape[1], offset.size // offset.shape[1]
        count = max(1, pixels // max(STRIP_ROWS, STRIP_VALUES // (channels * op.taps)))
        for i in range(count):
            first, end = pixels * i // count, pixels * (i + 1) // count
            yield {
                **{"down": down, "across": across, "first": first, "rows": end - first},
                **{"channels": channels, "groups": op.num_group, "is_modulated": op.is_modulated},
                "deformable_groups": op.num_deformable_group,
            }

    def new_columns(self, strip: dict[str, Any]) -> Tensor:
        return self.builder.temporary(Spec((strip["rows"], strip["channels"] * self.op.taps)))

    def columns(self, strip: dict[str, Any]) -> Tensor:
        columns = self.new_columns(strip)
        step = _native.kernel("deformable_columns", strip, **self.sampled, columns=columns)
        self.builder.run(*step, detail="samples", flops=0)
        return columns

    def groups(self, matrix: Tensor, axis: int = 1) -> list[Tensor]:
        size = matrix.spec.shape[axis] // self.op.num_group
        return [matrix.cut(axis, i * size, size) for i in range(self.op.num_group)]

    def pixels(self, images: Tensor, strip: dict[str, Any]) -> list[Tensor]:
        """(pixel, filter) for each group."""
        filters = self.op.num_filter
        rows = images.seen_as(Spec((images.spec.size // filters, filters)))
        return self.groups(rows.cut(0, strip["first"], strip["rows"]))

    def filters(self, weight: Tensor) -> list[Tensor]:
        """(filter, tap and channel) for each group."""
        filters = self.op.num_filter
        return self.groups(weight.seen_as(Spec((filters, weight.spec.size // filters))), 0)


def _taken(op: DeformableConvolution, inputs: Sequence[Spec]) -> list[Spec]:
    named = zip(op.input_names(), inputs)
    return [plain(x) if name in ("weight", "bias") else channels_last(x) for name, x in named]


@kernel("native", DeformableConvolution)
def forward(op: DeformableConvolution, call: Call) -> Kernel:
    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        strips = _Strips(builder, op, inputs)
        biases = [None] * op.num_group if op.no_bias else strips.groups(inputs[-1], 0)
        for strip in strips:
            factors = strips.groups(strips.columns(strip)), strips.filters(strips.weight)
            for columns, filters, out, bias in zip(
                *factors, strips.pixels(outputs[0], strip), biases
            ):
                multiply(builder, columns, filters.swapped(), out, adds[0], Finish(bias=bias))

    gives = [channels_last(call.outputs[0])]
    return Kernel(_taken(op, call.inputs), gives, emit, accumulates={0}, detail="product")


@kernel("native", DeformableConvolution, method="backward")
def backward(op: DeformableConvolution, call: Call) -> Kernel:
    wanted = [name for name, keep in zip(op.input_names(), call.wanted) if keep]

    def emit(builder: Builder, inputs: Tensors, outputs: Tensors, adds: Sequence[bool]) -> None:
        grad, strips = inputs[0], _Strips(builder, op, inputs[1:])
        results, is_added = dict(zip(wanted, outputs)), dict(zip(wanted, adds))
        sampled = {name: results[name] for name in strips.sampled if name in results}
        for name, out in sampled.items():
            if not is_added[name]:
                builder.run(*_native.kernel("zero_bytes", {"nbytes": out.spec.nbytes}, out=out))
        for strip in strips:
            grads = strips.pixels(grad, strip)
            if sampled:
                for_columns = strips.new_columns(strip)
                for factors in zip(
                    grads, strips.filters(strips.weight), strips.groups(for_columns)
                ):
                    multiply(builder, *factors)
                operands = strips.sampled | {f"{name}_grad": x for name, x in sampled.items()}
                step = _native.kernel("deformable_gradients", strip, grad=for_columns, **operands)
                builder.run(*step, detail="samples", flops=0)
            if "weight" in results:
                has_start = is_added["weight"] or strip["first"] > 0
                parts = strips.groups(strips.columns(strip)), strips.filters(results["weight"])
                for part, columns, out in zip(grads, *parts):
                    multiply(builder, part.swapped(), columns, out, has_start)
        if "bias" in results:
            sum_channels(builder, grad, results["bias"], is_added["bias"])

    takes = [channels_last(call.inputs[0]), *_taken(op, call.inputs[1:])]
    gives = [channels_last(x) if keep else None for x, keep in zip(call.outputs, call.wanted)]
    return Kernel(takes, gives, emit, accumulates=range(len(gives)), detail="product")
