"""The networks of the table that read words. Their inputs are (time, batch), and they have no
dropout, so that the engines' gradients can be compared.
"""

from __future__ import annotations

from typing import Any

import addback as mx
from addback.symbol import Symbol

LSTM_LAYERS, LSTM_UNITS = 2, 512


def project(x: Any, units: int) -> Any:
    return mx.sym.FullyConnected(x, num_hidden=units, flatten=False)


def encoder_layer(x: Any, width: int, heads: int) -> Any:
    contrib, projected = mx.sym.contrib, project(x, 3 * width)
    weights = mx.sym.softmax(contrib.interleaved_matmul_selfatt_qk(projected, heads=heads))
    context = contrib.interleaved_matmul_selfatt_valatt(projected, weights, heads=heads)
    x = mx.sym.LayerNorm(x + project(context, width))
    hidden = mx.sym.LeakyReLU(project(x, 4 * width), act_type="gelu")
    return mx.sym.LayerNorm(x + project(hidden, width))


def transformer(steps: int, layers: int = 6, width: int = 768) -> Symbol:
    """An encoder with BERT-base's width and half its depth, which tags each word."""
    words = mx.sym.Embedding(mx.sym.var("data"), input_dim=30_000, output_dim=width)
    x = mx.sym.LayerNorm(mx.sym.broadcast_add(words, mx.sym.var("places", shape=(steps, 1, width))))
    for _ in range(layers):
        x = encoder_layer(x, width, heads=width // 64)
    tags: Symbol = project(x, 32)
    return tags


def lstm(words: int = 10_000) -> Symbol:
    """A language model. Its inputs `state` and `cell` are (layers, batch, units)."""
    x = mx.sym.Embedding(mx.sym.var("data"), input_dim=words, output_dim=LSTM_UNITS)
    flat, state, cell = map(mx.sym.var, ("lstm_parameters", "state", "cell"))
    x = mx.sym.RNN(x, flat, state, cell, mode="lstm", state_size=LSTM_UNITS, num_layers=LSTM_LAYERS)
    scores: Symbol = mx.sym.log_softmax(project(x, words))
    return scores
