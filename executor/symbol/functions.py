"""The functions of `mx.sym` that apply operators."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from addback.core.errors import BadType
from addback.core.missing import missing_attribute
from addback.executor.symbol.symbol import Symbol, apply, apply_binary
from addback.ops.calling import document
from addback.ops.python_operators import SCALAR_TYPES, Binary
from addback.ops.registry import REGISTRY


def operator_function(namespace: dict[str, Any], name: str, prefix: str = "") -> Any:
    """Make the function of operator `prefix + name`, for the `__getattr__` of a module."""
    operator = prefix + name
    if operator not in REGISTRY:
        raise missing_attribute(namespace["__name__"], name)

    def function(*args: Any, **kwargs: Any) -> Symbol:
        return apply(operator, args, kwargs, name.lower())

    document(function, name, REGISTRY[operator], ("name", "attr"))
    function.__module__ = namespace["__name__"]
    return namespace.setdefault(name, function)


def binary_function(
    name: str, operators: Binary, on_numbers: Callable[[Any, Any], Any]
) -> Callable[[Any, Any], Any]:
    """A function of two operands, each of which is a symbol or a number."""

    def function(left: Any, right: Any) -> Any:
        if isinstance(left, SCALAR_TYPES) and isinstance(right, SCALAR_TYPES):
            return on_numbers(left, right)
        result = apply_binary(operators, left, right)
        if result is NotImplemented:
            kinds = f"{type(left).__name__} and {type(right).__name__}"
            raise BadType(f"{name} takes symbols and numbers, got {kinds}")
        return result

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"The elementwise {name} of two symbols of one shape, or with a number."
    return function
