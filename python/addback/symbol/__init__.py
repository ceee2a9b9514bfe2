"""`mx.sym`: describe a computation as a graph. Every operator is a function here."""

import builtins as _builtins
import math as _math
import typing as _typing
from typing import Any as _Any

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
from addback.ops import calling as _calling
from addback.ops import python_operators as _operators
from addback.symbol import _internal as _internal
from addback.symbol import contrib, image, linalg, op, random

if _typing.TYPE_CHECKING:
    from addback.symbol._operators import *  # noqa: F403 (a generated stub)

Variable = var
split_v2 = Symbol.split_v2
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
    "split_v2",
    "var",
    "zeros",
]
__all__ += [name for name in _calling.operator_names() if name not in __all__]


def __getattr__(name: str) -> _Any:
    return _functions.operator_function(globals(), name)


def __dir__() -> list[str]:
    return sorted({*__all__, *_calling.operator_names()})
