"""Normalization layers."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.onnx._builder import Builder, Refused, Tensor, only, rule


@rule("BatchNorm", "BatchNorm_v1", "_contrib_SyncBatchNorm")
def batch_norm(g: Builder, op: Any, x: Tensor, gamma: Tensor, *others: Tensor) -> str:
    only(op, output_mean_var=[False])
    scale = gamma.scalar(np.ones(gamma.fixed(0))) if op.fix_gamma else gamma
    axis, order = getattr(op, "axis", 1) % x.rank, list(range(x.rank))
    if x.rank < 2:
        raise Refused("on a vector")
    if axis == 1 and x.dtype == gamma.dtype:
        return g("BatchNormalization", x, scale, *others, epsilon=float(op.eps))
    order[1], order[axis] = axis, 1
    moved = g("Transpose", g.cast(x, gamma.dtype), perm=order)
    y = g("BatchNormalization", moved, scale, *others, epsilon=float(op.eps))
    return g.cast(g("Transpose", y, perm=order), x.dtype)


@rule("LayerNorm")
def layer_norm(g: Builder, op: Any, x: Tensor, gamma: Tensor, beta: Tensor) -> str:
    only(op, output_mean_var=[False])
    axis, order = op.axis % x.rank, list(range(x.rank))
    if axis == x.rank - 1:
        return g("LayerNormalization", x, gamma, beta, epsilon=float(op.eps))
    order[-1], order[axis] = axis, x.rank - 1
    y = g("LayerNormalization", g("Transpose", x, perm=order), gamma, beta, epsilon=float(op.eps))
    return g("Transpose", y, perm=order)


@rule("InstanceNorm")
def instance_norm(g: Builder, op: Any, *inputs: Tensor) -> str:
    return g("InstanceNormalization", *inputs, epsilon=float(op.eps))


@rule("L2Normalization")
def l2_normalization(g: Builder, op: Any, x: Tensor) -> str:
    axes = {"instance": range(1, x.rank), "channel": [1], "spatial": range(2, x.rank)}[op.mode]
    squares = g("ReduceSumSquare", x, axes=list(axes))
    return g("Div", x, g("Sqrt", g("Add", squares, x.scalar(op.eps))))


@rule("LRN")
def lrn(g: Builder, op: Any, x: Tensor) -> str:
    return g(
        "LRN", x, size=op.nsize, alpha=float(op.alpha), beta=float(op.beta), bias=float(op.knorm)
    )
