"""Slices, look-ups and masks."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.onnx._builder import END, INT64, Builder, Refused, Size, Tensor, integers, only, rule


@rule("slice")
def slice_(g: Builder, op: Any, x: Tensor) -> str:
    steps = [step or 1 for step in op.step or [1] * len(op.begin)]
    begin = [(0 if step > 0 else END) if n is None else n for n, step in zip(op.begin, steps)]
    end = [(END if step > 0 else -END) if n is None else n for n, step in zip(op.end, steps)]
    # In MXNet, a backward slice that ends at -1 may mean to include the first element.
    if any(n == -1 and step < 0 for n, step in zip(end, steps)):
        raise Refused("with a negative step and an end of -1")
    return g("Slice", x, *map(integers, (begin, end, range(len(begin)), steps)))


@rule("slice_axis")
def slice_axis(g: Builder, op: Any, x: Tensor) -> str:
    return g.slice(x, op.axis, op.begin, END if op.end is None else op.end)


@rule("slice_like")
def slice_like(g: Builder, op: Any, x: Tensor, like: Tensor) -> str:
    axes = [axis % x.rank for axis in op.axes or range(x.rank)]
    ends = g.vector(*(g.size(like, axis) for axis in axes))
    return g("Slice", x, integers([0] * len(axes)), ends, integers(axes))


@rule("reverse")
def reverse(g: Builder, op: Any, x: Tensor) -> str:
    axes = integers(op.axis).ravel()
    return g("Slice", x, np.full_like(axes, -1), np.full_like(axes, -END), axes, axes * 0 - 1)


@rule("SliceChannel")
def split(g: Builder, op: Any, x: Tensor) -> list[str]:
    parts = g.several(op.num_outputs, "Split", x, axis=op.axis)
    return [g("Squeeze", y, integers([op.axis])) for y in parts] if op.squeeze_axis else parts


def _within(g: Builder, indices: Tensor, size: Size, mode: str) -> str:
    whole, count = g.cast(indices, INT64), g("Squeeze", g.vector(size))
    if mode == "wrap":
        return g("Mod", whole, count)
    return g("Clip", whole, integers(0), g("Sub", count, integers(1)))


@rule("Embedding", "_contrib_SparseEmbedding")
def embedding(g: Builder, op: Any, x: Tensor, weight: Tensor) -> str:
    return g("Gather", weight, _within(g, x, op.input_dim, "clip"))


@rule("take")
def take(g: Builder, op: Any, x: Tensor, indices: Tensor) -> str:
    only(op, mode=["clip", "wrap"])
    return g("Gather", x, _within(g, indices, g.size(x, op.axis), op.mode), axis=op.axis)


@rule("where")
def where(g: Builder, op: Any, condition: Tensor, x: Tensor, y: Tensor) -> str:
    mask = g.cast(condition, bool)
    return g("Where", g.along(mask, 0, x.rank) if condition.rank < x.rank else mask, x, y)


@rule("SequenceMask")
def sequence_mask(g: Builder, op: Any, x: Tensor, lengths: Tensor | None = None) -> str:
    if lengths is None:
        return x.name
    steps = g.along(g.positions(g.size(x, op.axis)), op.axis, x.rank)
    mask = g("Less", steps, g.along(g.cast(lengths, INT64), 1 - op.axis, x.rank))
    return g("Where", mask, x, x.scalar(op.value))
