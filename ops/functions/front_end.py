"""`FrontEnd`: all that differs between `mx.nd` and `mx.sym` when their functions are made."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from addback.core.errors import MXNetError


class FrontEnd(NamedTuple):
    operand: type  # NDArray or Symbol
    # (operator, name) -> a new function that applies the operator, and that users call by `name`.
    function: Callable[[str, str], Callable[..., Any]]
    keywords: tuple[str, ...]  # what those functions take besides inputs and attributes
    # (operator, parameters, shape, ...) -> samples. Its arguments from `shape` on end the
    # signature of each distribution's sampler.
    draw: Callable[..., Any]
    mixing_error: type[MXNetError]  # for a sampler that gets an operand where it needs a number
    numpy: str  # what the names of its modules for NumPy mode start with
    own_functions: Mapping[str, Any]  # a list of those written by hand, for each namespace
