"""Kernels on oneDNN. Importing a family registers it."""

from addback.ops.onednn import (
    convolution,
    elementwise,
    matmul,
    normalization,
    pooling,
    rearrange,
    softmax,
)

__all__ = [
    "convolution",
    "elementwise",
    "matmul",
    "normalization",
    "pooling",
    "rearrange",
    "softmax",
]
