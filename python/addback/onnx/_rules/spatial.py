"""Convolution, pooling and resizing."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.types import Array
from addback.onnx._builder import Builder, Refused, Tensor, integers, only, rule


def _window(op: Any) -> tuple[list[int], list[int]]:
    """The strides and the padding, with their defaults."""
    only(op, layout=[None, "NCW", "NCHW", "NCDHW"])
    return list(op.stride or [1] * len(op.kernel)), list(op.pad or [0] * len(op.kernel))


@rule("Convolution", "Deconvolution")
def convolution(g: Builder, op: Any, *inputs: Tensor) -> str:
    strides, pad = _window(op)
    window = {"kernel_shape": op.kernel, "strides": strides, "pads": pad * 2, "group": op.num_group}
    window["dilations"] = op.dilate or [1] * len(pad)
    if op.name == "Convolution":
        return g("Conv", *inputs, **window)
    only(op, target_shape=[(), (0,) * len(pad)])
    return g("ConvTranspose", *inputs, output_padding=op.adj or [0] * len(pad), **window)


@rule("Pooling")
def pooling(g: Builder, op: Any, x: Tensor) -> str:
    only(op, pool_type=["max", "avg"], pooling_convention=["valid", "full"])
    strides, pad = _window(op)
    if op.global_pool:
        return g("GlobalMaxPool" if op.pool_type == "max" else "GlobalAveragePool", x)
    # More padding at the end rounds the size up. Runtimes disagree on ONNX's own `ceil_mode`.
    overhang = [0] * len(pad)
    if op.pooling_convention == "full":
        overhang = [
            stride - 1 if x.varies(axis) else (k - x.fixed(axis) - 2 * p) % stride
            for axis, (k, stride, p) in enumerate(zip(op.kernel, strides, pad), 2)
        ]
    data, counts_padding = x.name, op.pool_type == "avg" and op.counts_padding
    if counts_padding and any(overhang):  # the padding counts, but not what overhangs it
        data, pad, counts_padding = g("Pad", x, integers([0, 0, *pad] * 2)), [0] * len(pad), False
    after = [p + extra for p, extra in zip(pad, overhang)]
    if any(p >= k for p, k in zip(after, op.kernel)):
        raise Refused("with a window that may hold no data")
    window = {"kernel_shape": op.kernel, "strides": strides, "pads": pad + after}
    if op.pool_type == "max":
        return g("MaxPool", data, **window)
    return g("AveragePool", data, count_include_pad=int(counts_padding), **window)


@rule("_contrib_AdaptiveAvgPooling2D")
def adaptive_pooling(g: Builder, op: Any, x: Tensor) -> str:
    rows, columns = g.result.fixed(2), g.result.fixed(3)
    if rows == columns == 1:
        return g("GlobalAveragePool", x)
    narrowed = g("MatMul", x, x.scalar(_averaging(x.fixed(3), columns).T))
    return g("MatMul", x.scalar(_averaging(x.fixed(2), rows)), narrowed)


def _averaging(size: int, windows: int) -> Array:
    """A matrix with a row for each window, which gives its mean."""
    window, position = np.arange(windows)[:, None], np.arange(size)
    inside = (position >= window * size // windows) & (position * windows < (window + 1) * size)
    return np.asarray(inside / inside.sum(1, keepdims=True))


@rule("_contrib_BilinearResize2D")
def bilinear_resize(g: Builder, op: Any, x: Tensor, like: Tensor | None = None) -> str:
    plane = [g.size(like, axis) if like else g.result.fixed(axis) for axis in (2, 3)]
    sizes = g.vector(g.size(x, 0), g.size(x, 1), *plane)
    grid = "align_corners" if op.align_corners else "pytorch_half_pixel"
    return g("Resize", x, "", "", sizes, mode="linear", coordinate_transformation_mode=grid)


@rule("UpSampling")
def upsampling(g: Builder, op: Any, x: Tensor, *others: Tensor) -> str:
    only(op, sample_type=["nearest"], num_args=[1])
    scales = np.array([1, 1, op.scale, op.scale], np.float32)
    grid = "asymmetric"
    return g("Resize", x, "", scales, coordinate_transformation_mode=grid, nearest_mode="floor")
