"""`mx.sym.op`: every operator as a function."""

from typing import Any

from addback.executor.symbol.functions import operator_function


def __getattr__(name: str) -> Any:
    return operator_function(globals(), name)
