"""`mx.sym.contrib`: the operators whose names start with `_contrib_`."""

from typing import TYPE_CHECKING, Any

from addback.executor.symbol.functions import operator_function
from addback.ops.calling import operator_names

if TYPE_CHECKING:
    from addback.symbol._contrib_operators import *  # noqa: F403 (a generated stub)

_PREFIX = "_contrib_"

__all__ = operator_names(_PREFIX)


def __getattr__(name: str) -> Any:
    return operator_function(globals(), name, _PREFIX)


def __dir__() -> list[str]:
    return operator_names(_PREFIX)
