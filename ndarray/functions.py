"""The functions `mx.nd.X`, made from the operator definitions on first use."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from addback.core.missing import missing_attribute
from addback.ndarray.array import NDArray
from addback.ndarray.invoke import call, invoke
from addback.ops.calling import document, operator_names
from addback.ops.operator import REQUIRED
from addback.ops.registry import REGISTRY


def namespace(
    scope: dict[str, Any], prefix: str = ""
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A module's `__getattr__` and `__dir__`, for the operators whose names start with `prefix`."""

    def get(name: str) -> Any:
        if prefix + name not in REGISTRY:
            raise missing_attribute(scope["__name__"], name)
        function = scope[name] = _function(prefix + name)
        document(function, name, REGISTRY[prefix + name], ("out", "req", "name"))
        function.__module__ = scope["__name__"]
        return function

    return get, lambda: sorted({*scope, *operator_names(prefix)})


def _function(name: str) -> Callable[..., Any]:
    cls = REGISTRY[name]
    # Most small calls give one array and no attribute, and need none of the argument handling.
    has_defaults = all(field.default is not REQUIRED for field in cls.fields().values())
    default = cls() if has_defaults and not cls.variadic else None
    is_unary = default is not None and len(default.input_names()) == 1 == len(
        default.output_names()
    )

    def function(*args: Any, **kwargs: Any) -> Any:
        if is_unary and not kwargs and len(args) == 1 and type(args[0]) is NDArray:
            return invoke(NDArray, default, args)[0]  # type: ignore[arg-type]
        return call(NDArray, name, *args, **kwargs)

    return function
