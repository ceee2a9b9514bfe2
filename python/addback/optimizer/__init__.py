"""`mx.optimizer`: rules that update weights in place from their gradients."""

from addback.core.missing import explain_missing
from addback.optimizer.base import Optimizer, create, register
from addback.optimizer.methods import NAG, SGD, AdaDelta, AdaGrad, Adam, Ftrl, RMSProp
from addback.optimizer.updater import Updater, get_updater

__all__ = [
    "NAG",
    "SGD",
    "AdaDelta",
    "AdaGrad",
    "Adam",
    "Ftrl",
    "Optimizer",
    "RMSProp",
    "Updater",
    "create",
    "get_updater",
    "register",
]


explain_missing(globals())
