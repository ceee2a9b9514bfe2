"""Filling `mx.np`, `mx.sym.np` and their submodules with the functions for one kind of operand."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from types import ModuleType
from typing import Any

from addback.core.missing import explain_missing, missing_attribute
from addback.ops.registry import exists


def fill(scope: dict[str, Any], families: Iterable[ModuleType], kind: type) -> None:
    """Give the module with these globals every name in each family's `__all__`."""
    for family in families:
        for name in family.__all__:
            value = getattr(family, name)
            is_unbound = getattr(value, "creates", False)
            scope[name] = _bound(value, kind, scope["__name__"]) if is_unbound else value
        scope["__all__"] = [*scope.get("__all__", ()), *family.__all__]


def submodule(name: str, families: Sequence[ModuleType], kind: type) -> Any:
    """A filled module that `import` finds under this name, such as `addback.numpy.random`."""
    module = sys.modules[name] = ModuleType(name, families[0].__doc__)
    fill(vars(module), families, kind)
    explain_missing(vars(module))
    return module


def _bound(function: Callable[..., Any], kind: type, module: str) -> Callable[..., Any]:
    def bound(*args: Any, **kwargs: Any) -> Any:
        return function(kind, *args, **kwargs)

    signature = inspect.signature(function)
    parameters = list(signature.parameters.values())[1:]
    vars(bound)["__signature__"] = signature.replace(parameters=parameters)
    bound.__name__ = bound.__qualname__ = function.__name__
    bound.__doc__, bound.__module__ = function.__doc__, module
    return bound


def internal_module(package: str, kind: Any) -> ModuleType:
    """`_internal`, where `NAME` calls the operator `_npi_NAME`, or the older one that this is."""
    module = ModuleType(f"{package}._internal")

    def get(name: str) -> Any:
        for operator in (f"_npi_{name}", name, f"_{name}", f"_contrib_{name}"):
            if exists(operator):
                return partial(kind._apply, operator)
        raise missing_attribute(module.__name__, name)

    vars(module)["__getattr__"] = get
    return sys.modules.setdefault(module.__name__, module)
