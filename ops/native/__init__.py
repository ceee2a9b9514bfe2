"""Kernels of our own, whose C++ is in ops/native/src/. Importing a family registers it."""

from addback.ops.native import (
    convolution,
    dense,
    dropout,
    elementwise,
    layer_norm,
    leaky,
    lookup,
    normalization,
    pooling,
    resize,
    slicing,
    softmax,
    updates,
)
