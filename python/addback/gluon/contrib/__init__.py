"""`mx.gluon.contrib`: further layers and helpers."""

from addback.core.missing import explain_missing
from addback.gluon.contrib import cnn, data, estimator, nn, rnn

__all__ = [
    "cnn",
    "data",
    "estimator",
    "nn",
    "rnn",
]

explain_missing(globals())
