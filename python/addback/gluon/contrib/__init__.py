"""`mx.gluon.contrib`: further layers and helpers."""

from addback.core.missing import explain_missing
from addback.gluon.contrib import cnn, data, nn, rnn

__all__ = [
    "cnn",
    "data",
    "nn",
    "rnn",
]

explain_missing(globals())
