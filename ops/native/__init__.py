"""Kernels of our own, whose C++ is in ops/native/src/. Importing a family registers it."""

from addback.ops.native import (
    convolution,
    dense,
    elementwise,
    normalization,
    pooling,
    resize,
    slicing,
    updates,
)
