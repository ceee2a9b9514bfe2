"""`mx.gluon.contrib`: further layers and helpers."""

from addback.core.missing import explain_missing
from addback.gluon.contrib import cnn, nn, rnn

__all__ = [
    "cnn",
    "nn",
    "rnn",
]

explain_missing(globals())
