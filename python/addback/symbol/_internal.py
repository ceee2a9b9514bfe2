"""`mx.sym._internal`: the operators whose names start with an underscore."""

from typing import Any

from addback.executor.symbol.functions import operator_function


def __getattr__(name: str) -> Any:
    return operator_function(globals(), name)
