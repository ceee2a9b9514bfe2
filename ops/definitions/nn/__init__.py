"""The layers and losses of neural networks."""

from addback.ops.definitions.nn import (
    columns,
    convolution,
    ctc,
    deconvolution,
    deformable,
    dropout,
    layer_norm,
    layer_variants,
    losses,
    normalization,
    pooling,
    regression,
    rnn,
    softmax,
)
