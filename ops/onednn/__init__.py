"""Kernels on oneDNN. Importing a family registers it."""

from addback.ops.onednn import (
    broadcast,
    convolution,
    elementwise,
    integer,
    layer_norm,
    leaky,
    matmul,
    normalization,
    pooling,
    rearrange,
    resampling,
    rnn,
    softmax,
)
