"""The steps of a product of matrices, or of stacks of them, that have any strides."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from addback.core import _native
from addback.core.spec import Spec
from addback.core.steps import Tensor
from addback.core.strides import Region
from addback.ops import formula
from addback.ops.lowering.builder import Builder
from addback.ops.lowering.emit import Tensors
from addback.ops.lowering.evaluate import evaluation

SERIAL_FLOPS = 1 << 17  # less than it costs to wake the other threads
FEW = 3  # rows or columns, for which packing a factor takes longer than multiplying by it
SLICE_DEPTH = 1 << 12  # the least that is worth a product of its own
EXACT_DEPTH = 1 << 17  # up to which a sum in float32, block by block, keeps its digits


class Finish(NamedTuple):
    """out = activation(scale * product + bias + residual). The residual lies like `out`."""

    scale: float = 1.0
    bias: Tensor | None = None
    residual: Tensor | None = None
    low: float = -math.inf
    high: float = math.inf
    applies_gelu: bool = False

    @property
    def activates(self) -> bool:
        return self.applies_gelu or (self.low, self.high) != (-math.inf, math.inf)


def multiply(
    builder: Builder,
    left: Tensor,
    right: Tensor,
    out: Tensor,
    adds: bool = False,
    finish: Finish = Finish(),  # noqa: B008
) -> None:
    """Emit out = or += left @ right, for tensors of 2 to 4 axes.

    The rows of `out` must be adjacent values, or else its columns, and then it takes only a scale.
    """
    a, b, c = (stacked(x.region) for x in (left, right, out))
    if c.strides[3] != 1 and c.shape[3] > 1:
        assert finish.bias is None and finish.residual is None
        left, right, out = (x.swapped() for x in (right, left, out))
        return multiply(builder, left, right, out, adds, finish)
    (outer, inner, rows, depth), columns = a.shape, b.shape[3]
    if outer > 1 and depth > EXACT_DEPTH:  # the slices of the depth need that axis for themselves
        for i in range(outer):
            left_i, right_i, out_i = (x.cut(0, i, 1) for x in (left, right, out))
            multiply(builder, left_i, right_i, out_i, adds, finish)
        return None
    slices = _slices(c.shape, depth, builder.threads) if outer == 1 else 1
    if slices > 1 and not finish.activates and finish.residual is None:
        left, right = _sum_slices(builder, left, right, out, adds, finish.scale, slices)
        return multiply(builder, left, right, out, True, finish)
    flops = 2 * math.prod(c.shape) * depth
    name = "product"
    if min(rows, columns) <= FEW and (depth == 1 or a.strides[3] == b.strides[2] == 1):
        name = "dots"
    elif outer * inner == 1 and builder.is_constant(right):
        name, right = "packed_product", packed(builder, right)
        b = b._replace(start=0)
    parameters = {
        **{"outer": outer, "inner": inner, "rows": rows, "depth": depth, "columns": columns},
        **{"left": stack(a), "right": stack(b), "out": stack(c)},
        **{key: x for key, x in finish._asdict().items() if key not in ("bias", "residual")},
        "adds": adds,
        "threads": builder.threads if flops > SERIAL_FLOPS else 1,
    }
    operands = {"left": left, "right": right, "bias": finish.bias, "residual": finish.residual}
    builder.run(*_native.kernel(name, parameters, **operands, out=out), flops=flops)


def packed(builder: Builder, right: Tensor) -> Tensor:
    """A right factor as ops/native/src/product_block.cpp lays it out, kept if it is constant."""
    region = stacked(right.region)
    (depth, columns), (down, across) = region.shape[2:], region.strides[2:]
    parameters = {"depth": depth, "columns": columns, "down": down, "across": across}

    def recipe(builder: Builder, sources: Tensors, result: Tensor) -> None:
        step = _native.kernel("pack_factor", parameters, right=sources[0], out=result)
        builder.helper(*step, "weights", "reorder")

    spec = Spec((depth, -(-columns // _native.lanes) * _native.lanes))
    return builder.derive("factor", [right], spec, recipe)


def stacked(region: Region) -> Region:
    return region.broadcast((1,) * (4 - len(region.shape)) + region.shape)


def stack(region: Region) -> dict[str, Any]:
    """See Stack in ops/native/src/product.h."""
    assert region.start == 0
    return dict(zip(("outer", "inner", "down", "across"), region.strides))


def _slices(out: tuple[int, ...], depth: int, threads: int) -> int:
    """Into how many parts to cut a long depth: for its digits, or for threads that lack work."""
    has_little_else = threads > 1 and math.prod(out) < threads * 32 * _native.lanes
    for_threads = min(depth // SLICE_DEPTH, threads) if has_little_else else 1
    return max(for_threads, -(-depth // EXACT_DEPTH))


def _sum_slices(
    builder: Builder, left: Tensor, right: Tensor, out: Tensor, adds: bool, scale: float, count: int
) -> tuple[Tensor, Tensor]:
    """Emit the products of equal slices of the depth, and their sum. Returns what is left over."""
    a, b, c = (stacked(x.region) for x in (left, right, out))
    (_, inner, rows, depth), columns = a.shape, b.shape[3]
    size = (depth - 1) // count
    a_slices = a.cut(3, 0, count * size).split((inner, rows, count, size)).transposed((2, 0, 1, 3))
    b_slices = b.cut(2, 0, count * size).split((inner, count, size, columns)).swapped(0, 1)
    parts = builder.temporary(Spec((count, inner, rows, columns)))
    multiply(builder, left.part(a_slices), right.part(b_slices), parts, finish=Finish(scale))
    (each,) = formula.inputs(1)
    total = evaluation(each, [parts], out.part(c), adds, builder.threads, "sum", parts.spec.shape)
    builder.run(*total, flops=0)
    rest = count * size, depth - count * size
    return left.part(a.cut(3, *rest)), right.part(b.cut(2, *rest))
