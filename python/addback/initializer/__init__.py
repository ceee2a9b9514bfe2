"""`mx.init`: the first values of parameters."""

from addback.core.missing import explain_missing
from addback.initializer.base import InitDesc, Initializer, alias, create, register
from addback.initializer.by_name import Load, Mixed
from addback.initializer.fixed import Bilinear, Constant, One, Zero
from addback.initializer.recurrent import FusedRNN, LSTMBias
from addback.initializer.sampled import MSRAPrelu, Normal, Orthogonal, Uniform, Xavier

__all__ = [
    "Bilinear",
    "Constant",
    "FusedRNN",
    "InitDesc",
    "Initializer",
    "LSTMBias",
    "Load",
    "MSRAPrelu",
    "Mixed",
    "Normal",
    "One",
    "Orthogonal",
    "Uniform",
    "Xavier",
    "Zero",
    "alias",
    "create",
    "register",
]


explain_missing(globals())
