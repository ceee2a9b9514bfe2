"""Reductions, and softmax."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.onnx._builder import INT64, Builder, Refused, Tensor, integers, rule


@rule("sum", "mean", "prod", "max", "min")
def reduction(g: Builder, op: Any, x: Tensor) -> str:
    named = [] if op.axis is None else [int(axis) % x.rank for axis in np.ravel(op.axis)]
    if not named and (op.exclude or op.is_literal) and op.axis is not None:
        raise Refused("with axis=()")
    axes = [axis for axis in range(x.rank) if not named or (axis in named) != op.exclude]
    if not axes:
        return x.name
    if op.name == "sum":
        return g("ReduceSum", x, integers(axes), keepdims=int(op.keepdims))
    return g(f"Reduce{op.name.capitalize()}", x, axes=axes, keepdims=int(op.keepdims))


@rule("argmax", "argmin")
def position(g: Builder, op: Any, x: Tensor) -> str:
    if op.axis is None:
        raise Refused("with axis=None")
    operator = "ArgMax" if op.name == "argmax" else "ArgMin"
    return g.cast(g(operator, x, axis=op.axis, keepdims=int(op.keepdims)), g.result.dtype)


@rule("softmax", "log_softmax")
def softmax(g: Builder, op: Any, x: Tensor, length: Tensor | None = None) -> str:
    y = g.result
    scores = x.name if x.dtype == y.dtype else g.cast(x, y.dtype)
    if op.temperature not in (None, 1):
        scores = g("Div", scores, y.scalar(op.temperature))
    if length is None:
        return g("Softmax" if op.name == "softmax" else "LogSoftmax", scores, axis=op.axis)
    steps = g.along(g.positions(g.size(x, op.axis)), op.axis, x.rank)
    sizes = g.sizes(x)
    sizes[op.axis] = 1
    mask = g("Less", steps, g.reshape(g.cast(length, INT64), *sizes))
    weights = g("Softmax", g("Where", mask, scores, y.scalar(-np.inf)), axis=op.axis)
    return g("Where", mask, weights, y.scalar(0))


@rule("SoftmaxOutput", "SoftmaxActivation")
def softmax_layer(g: Builder, op: Any, x: Tensor, label: Tensor | None = None) -> str:
    if (op.multi_output if label else op.mode == "channel") or x.rank == 2:
        return g("Softmax", x, axis=1)
    if label and op.preserve_shape:
        return g("Softmax", x, axis=-1)
    return g.reshape(g("Softmax", g("Flatten", x), axis=1), *g.sizes(x))
