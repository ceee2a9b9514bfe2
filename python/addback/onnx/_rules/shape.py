"""Operators that make, reshape, join and repeat tensors."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.onnx._builder import INT64, Builder, Refused, Size, Tensor, integers, only, rule


@rule("Reshape")
def reshape(g: Builder, op: Any, x: Tensor) -> str:
    if not g.is_dynamic:
        return reshape_exact(g, op, x)
    only(op, target_shape=[()])
    step = -1 if op.reverse else 1
    codes, old = iter(op.shape[::step]), iter(g.sizes(x)[::step])
    new: list[Size] = []
    for code in codes:
        if code == 0:
            new.append(next(old))
        elif code == -2:
            new += old
        elif code == -3:
            new.append(g("Mul", g.vector(next(old)), g.vector(next(old))))
        elif code == -4:
            whole, parts = g.vector(next(old)), (next(codes), next(codes))
            new += [g("Div", whole, g.vector(max(parts))) if n == -1 else n for n in parts]
        else:
            next(old, None)
            new.append(code)
    return g.reshape(x, *new[::step])


@rule("_reshape_exact")
def reshape_exact(g: Builder, op: Any, x: Tensor) -> str:
    sizes = [-1 if g.result.varies(axis) else n for axis, n in enumerate(g.result.shapes[0])]
    if sizes.count(-1) > 1:
        raise Refused("with several dynamic sizes")
    return g("Reshape", x, integers(sizes), allowzero=int(0 in sizes))


@rule("reshape_like")
def reshape_like(g: Builder, op: Any, x: Tensor, like: Tensor) -> str:
    sizes = g.sizes(x)
    sizes[op.lhs_begin : op.lhs_end] = g.sizes(like)[op.rhs_begin : op.rhs_end]
    return g.reshape(x, *sizes)


@rule("Flatten")
def flatten(g: Builder, op: Any, x: Tensor) -> str:
    return g("Flatten", x)


@rule("expand_dims")
def expand_dims(g: Builder, op: Any, x: Tensor) -> str:
    return g.unsqueeze(x, op.axis)


@rule("squeeze")
def squeeze(g: Builder, op: Any, x: Tensor) -> str:
    if op.axis is None:
        return reshape_exact(g, op, x)
    return g("Squeeze", x, integers(op.axis).ravel())


@rule("transpose")
def transpose(g: Builder, op: Any, x: Tensor) -> str:
    return g("Transpose", x, perm=[axis % x.rank for axis in op.axes or range(x.rank)[::-1]])


@rule("SwapAxis")
def swap_axes(g: Builder, op: Any, x: Tensor) -> str:
    order = list(range(x.rank))
    order[op.dim1], order[op.dim2] = order[op.dim2], order[op.dim1]
    return g("Transpose", x, perm=order)


@rule("depth_to_space", "space_to_depth")
def move_blocks(g: Builder, op: Any, x: Tensor) -> str:
    return g(op.name.title().replace("_", ""), x, blocksize=op.block_size)


@rule("Concat")
def concat(g: Builder, op: Any, *parts: Tensor) -> str:
    return g("Concat", *parts, axis=op.dim)


@rule("stack")
def stack(g: Builder, op: Any, *parts: Tensor) -> str:
    return g("Concat", *(g.unsqueeze(x, op.axis) for x in parts), axis=op.axis)


@rule("tile")
def tile(g: Builder, op: Any, x: Tensor) -> str:
    counts = [1] * (x.rank - len(op.reps)) + list(op.reps)
    return g("Tile", g.unsqueeze(x, *range(len(counts) - x.rank)), integers(counts))


@rule("repeat")
def repeat(g: Builder, op: Any, x: Tensor) -> str:
    if op.axis is None:
        return g.reshape(g("Tile", g.reshape(x, -1, 1), integers([1, op.repeats])), -1)
    axis, counts, sizes = op.axis % x.rank, [1] * (x.rank + 1), g.sizes(x)
    counts[axis + 1], sizes[axis] = op.repeats, -1
    return g.reshape(g("Tile", g.unsqueeze(x, axis + 1), integers(counts)), *sizes)


@rule("broadcast_axis")
def broadcast_axis(g: Builder, op: Any, x: Tensor) -> str:
    sizes = np.ones(x.rank, INT64)
    sizes[list(op.axis)] = op.size
    return g("Expand", x, sizes)


@rule("broadcast_to")
def broadcast_to(g: Builder, op: Any, x: Tensor) -> str:
    return g("Expand", x, integers([max(n, 1) for n in op.shape]))


@rule("broadcast_like")
def broadcast_like(g: Builder, op: Any, x: Tensor, like: Tensor) -> str:
    sizes: list[Size] = [1] * x.rank
    for own, other in zip(op.lhs_axes or range(x.rank), op.rhs_axes or range(x.rank)):
        sizes[own] = g.size(like, other)
    return g("Expand", x, g.vector(*sizes))


@rule("Pad")
def pad(g: Builder, op: Any, x: Tensor) -> str:
    widths = integers([*op.pad_width[::2], *op.pad_width[1::2]])
    return g("Pad", x, widths, x.scalar(op.constant_value), mode=op.mode)


@rule("shape_array")
def shape_array(g: Builder, op: Any, x: Tensor) -> str:
    return g("Shape", x)


@rule("zeros_like", "ones_like")
def filled_like(g: Builder, op: Any, x: Tensor) -> str:
    return g("Expand", g.result.scalar(op.name == "ones_like"), g("Shape", x))


@rule("_zeros", "_ones", "_full")
def filled(g: Builder, op: Any) -> str:
    value = op.value if op.name == "_full" else op.name == "_ones"
    sizes = [_inferred_size(g, axis) for axis in range(g.result.rank)]
    return g("Expand", g.result.scalar(value), g.vector(*sizes))


def _inferred_size(g: Builder, axis: int) -> Size:
    """A size of the result. One that varies, as a first state's batch does, is an input's."""
    sizes = [shape[axis] for shape in g.result.shapes]
    sources = [(x, i) for x in g.inputs for i in range(x.rank) if [s[i] for s in x.shapes] == sizes]
    if g.result.varies(axis) and len({i for _, i in sources}) == 1:
        return g.size(*sources[0])
    return g.result.fixed(axis)


@rule("_contrib_arange_like")
def arange_like(g: Builder, op: Any, x: Tensor) -> str:
    only(op, repeat=[1])
    size = g.reshape(g("Size", x), 1) if op.axis is None else g.size(x, op.axis)
    steps = g("Mul", g.cast(g.positions(size), x.dtype), x.scalar(op.step))
    values = g("Add", steps, x.scalar(op.start))
    return g.reshape(values, *g.sizes(x)) if op.axis is None else values
