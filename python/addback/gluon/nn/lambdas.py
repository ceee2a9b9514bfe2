"""Blocks that are made of a function, or of an operator's name."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from addback import ndarray
from addback.core.errors import BadAssumption, BadValue
from addback.gluon.block import Block, HybridBlock


class Lambda(Block):
    """Calls `function(*inputs)`, or the function of that name in `mx.nd`."""

    def __init__(self, function: str | Callable[..., Any], prefix: str | None = None) -> None:
        super().__init__(prefix)
        self._func_name = _name_of(function)
        self._func_impl = getattr(ndarray, function) if isinstance(function, str) else function

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._func_name})"

    def forward(self, *args: Any) -> Any:
        return self._func_impl(*args)


class HybridLambda(HybridBlock):
    """Calls `function(F, *inputs)`, or the function of that name in `F`."""

    def __init__(self, function: str | Callable[..., Any], prefix: str | None = None) -> None:
        super().__init__(prefix)
        self._func_name = _name_of(function)
        self._func = partial(_call, function) if isinstance(function, str) else function

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._func_name})"

    def hybrid_forward(self, F: Any, x: Any, *args: Any) -> Any:
        return self._func(F, x, *args)


def _name_of(function: object) -> str:
    if isinstance(function, str):
        if not hasattr(ndarray, function):
            raise BadAssumption(f"mx.nd has no function {function!r}")
        return function
    if not callable(function):
        raise BadValue(f"function is {function!r}, expected a function or an operator's name")
    return getattr(function, "__name__", type(function).__name__)


def _call(name: str, F: Any, *args: Any) -> Any:
    return getattr(F, name)(*args)
