"""`mx.contrib`: the operators of `mx.nd.contrib` and `mx.sym.contrib`, and tools for text."""

import sys as _sys

from addback import ndarray as _ndarray
from addback import symbol as _symbol
from addback.contrib import amp, autograd, io, onnx, tensorboard, text
from addback.core.missing import explain_missing

nd = ndarray = _sys.modules[f"{__name__}.ndarray"] = _ndarray.contrib
sym = symbol = _sys.modules[f"{__name__}.symbol"] = _symbol.contrib

__all__ = ["amp", "autograd", "io", "nd", "ndarray", "onnx", "sym", "symbol", "tensorboard", "text"]

explain_missing(globals())
