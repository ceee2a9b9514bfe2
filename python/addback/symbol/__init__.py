"""`mx.sym`: describe a computation as a graph. Every operator is a function here."""

# ruff: noqa: F405 (`install`, at the end, makes `contrib` and the other namespaces)

import builtins as _builtins
import math as _math
import typing as _typing

from addback.core.missing import explain_missing as _explain_missing
from addback.executor.symbol import functions as _functions
from addback.executor.symbol.creation import (
    Group,
    arange,
    eye,
    full,
    linspace,
    load,
    load_json,
    ones,
    var,
    zeros,
)
from addback.executor.symbol.symbol import Symbol
from addback.ops import python_operators as _operators
from addback.ops.functions import namespaces as _namespaces
from addback.symbol import sparse

if _typing.TYPE_CHECKING:
    from addback.symbol._operators import *  # noqa: F403 (a generated stub)

Variable = var
split_v2 = Symbol.split_v2
histogram = _functions.histogram
hypot = _functions.binary_function("hypot", _operators.FUNCTIONS["hypot"], _math.hypot)
# `max` and `min` in this module are the operators, once those have been used.
maximum = _functions.binary_function("maximum", _operators.FUNCTIONS["maximum"], _builtins.max)
minimum = _functions.binary_function("minimum", _operators.FUNCTIONS["minimum"], _builtins.min)
pow = power = _functions.binary_function("power", _operators.ARITHMETIC["pow"], _builtins.pow)

__all__ = [
    "Group",
    "Symbol",
    "Variable",
    "arange",
    "contrib",
    "eye",
    "full",
    "histogram",
    "hypot",
    "image",
    "linalg",
    "linspace",
    "load",
    "load_json",
    "maximum",
    "minimum",
    "ones",
    "op",
    "pow",
    "power",
    "random",
    "sparse",
    "split_v2",
    "var",
    "zeros",
]
__all__ += [name for name in _namespaces.operator_names() if name not in __all__]

__getattr__, __dir__ = _namespaces.install(globals(), _functions.FRONT_END)
_explain_missing(globals())
