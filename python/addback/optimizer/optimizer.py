"""`mx.optimizer.optimizer`: all that `mx.optimizer` has, but for `contrib`."""

from addback.core.missing import explain_missing
from addback.optimizer.base import Optimizer, create, register
from addback.optimizer.composed import DCASGD, SGLD, Adamax, Nadam, Test
from addback.optimizer.layerwise import LAMB, LARS, LBSGD
from addback.optimizer.methods import (
    FTML,
    NAG,
    SGD,
    AdaDelta,
    AdaGrad,
    Adam,
    Ftrl,
    RMSProp,
    Signum,
    ccSGD,
)
from addback.optimizer.updater import Updater, get_updater

__all__ = [
    "DCASGD",
    "FTML",
    "LAMB",
    "LARS",
    "LBSGD",
    "NAG",
    "SGD",
    "SGLD",
    "AdaDelta",
    "AdaGrad",
    "Adam",
    "Adamax",
    "Ftrl",
    "Nadam",
    "Optimizer",
    "RMSProp",
    "Signum",
    "Test",
    "Updater",
    "ccSGD",
    "create",
    "get_updater",
    "register",
]

explain_missing(globals())
