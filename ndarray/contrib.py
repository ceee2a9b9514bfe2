"""`mx.nd.contrib`: the operators whose names start with `_contrib_`."""

import math
from typing import TYPE_CHECKING

from addback.ndarray.array import NDArray
from addback.ndarray.functions import namespace


def isnan(data: NDArray) -> NDArray:
    """1 where `data` is NaN, else 0."""
    result: NDArray = data != data
    return result


def isinf(data: NDArray) -> NDArray:
    """1 where `data` is infinite, else 0."""
    result: NDArray = abs(data) == math.inf
    return result


def isfinite(data: NDArray) -> NDArray:
    """1 where `data` is neither infinite nor NaN, else 0."""
    result: NDArray = abs(data) < math.inf
    return result


if TYPE_CHECKING:
    from addback.ndarray._contrib_operators import *  # noqa: F403 (a generated stub)

__getattr__, __dir__ = namespace(globals(), "_contrib_")
