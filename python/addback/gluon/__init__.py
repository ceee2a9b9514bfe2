"""`mx.gluon`: networks as objects that own their parameters, run eagerly or as one graph."""

from addback.core.missing import explain_missing
from addback.gluon import block, contrib, data, loss, model_zoo, nn, parameter, rnn, trainer, utils
from addback.gluon.block import Block, HybridBlock, SymbolBlock
from addback.gluon.parameter import (
    Constant,
    DeferredInitializationError,
    Parameter,
    ParameterDict,
    tensor_types,
)
from addback.gluon.trainer import Trainer

__all__ = [
    "Block",
    "Constant",
    "DeferredInitializationError",
    "HybridBlock",
    "Parameter",
    "ParameterDict",
    "SymbolBlock",
    "Trainer",
    "block",
    "contrib",
    "data",
    "loss",
    "model_zoo",
    "nn",
    "parameter",
    "rnn",
    "tensor_types",
    "trainer",
    "utils",
]

explain_missing(globals())
