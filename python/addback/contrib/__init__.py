"""`mx.contrib`: the operators of `mx.nd.contrib` and `mx.sym.contrib`, and tools for text."""

import importlib as _importlib
import sys as _sys
import typing as _typing

from addback import ndarray as _ndarray
from addback import symbol as _symbol
from addback.contrib import amp, autograd, io, onnx, tensorboard, text
from addback.core.missing import explain_missing, missing_attribute

nd = ndarray = _sys.modules[f"{__name__}.ndarray"] = _ndarray.contrib
sym = symbol = _sys.modules[f"{__name__}.symbol"] = _symbol.contrib

__all__ = [
    "amp",
    "autograd",
    "io",
    "nd",
    "ndarray",
    "onnx",
    "quant",
    "quantization",
    "sym",
    "symbol",
    "tensorboard",
    "text",
]

if _typing.TYPE_CHECKING:
    from addback.contrib import quantization
    from addback.contrib import quantization as quant
else:

    def __getattr__(name):  # it needs Gluon, which takes long to load
        if name not in ("quant", "quantization"):
            raise missing_attribute(__name__, name)
        return _importlib.import_module(f"{__name__}.quantization")


explain_missing(globals())
