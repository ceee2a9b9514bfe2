"""Kernels of our own, whose C++ is in ops/native/src/. Importing a family registers it."""

from addback.ops.native import (
    attention,
    cast,
    convolution,
    detection,
    dropout,
    elementwise,
    layer_norm,
    leaky,
    lookup,
    moving,
    normalization,
    ordering,
    pad,
    pooling,
    products,
    resize,
    rnn,
    slicing,
    softmax,
    updates,
)
