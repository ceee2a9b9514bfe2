"""`mx.gluon.parameter`: the arrays that a network learns, by name."""

from addback.core.missing import explain_missing
from addback.executor.symbol.symbol import Symbol
from addback.gluon.parameter.collection import ParameterDict
from addback.gluon.parameter.single import Constant, DeferredInitializationError, Parameter
from addback.ndarray.array import NDArray

__all__ = ["Constant", "DeferredInitializationError", "Parameter", "ParameterDict", "tensor_types"]

tensor_types = Symbol, NDArray

explain_missing(globals())
