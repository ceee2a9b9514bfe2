"""Kernels of our own, whose C++ is in ops/native/src/. Importing a family registers it."""

from addback.ops.native import (
    attention,
    convolution,
    dropout,
    elementwise,
    layer_norm,
    leaky,
    lookup,
    moving,
    normalization,
    pooling,
    products,
    resize,
    rnn,
    slicing,
    softmax,
    updates,
)
