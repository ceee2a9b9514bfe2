"""Operators by name."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TypeVar

from addback.core.errors import MXNetError
from addback.core.missing import ADVICE
from addback.ops.operator import Op

OpType = TypeVar("OpType", bound=type[Op])

REGISTRY: dict[str, type[Op]] = {}  # aliases included


def register(name: str, *aliases: str) -> Callable[[OpType], OpType]:
    """Give an operator the name that graph files use, and further names."""

    def add(cls: OpType) -> OpType:
        cls.name = name
        for spelling in (name, *aliases):
            if REGISTRY.setdefault(spelling, cls) is not cls:
                raise MXNetError(f"an operator named {spelling!r} exists already")
        return cls

    return add


def is_of_numpy_mode(name: str) -> bool:
    return name.startswith(("_np_", "_npi_", "_npx_"))


def exists(name: str) -> bool:
    if name not in REGISTRY and is_of_numpy_mode(name):
        import_module("addback.ops.definitions.numpy")  # only now, to keep `import addback` quick
    return name in REGISTRY


def find(name: str) -> type[Op]:
    if name not in REGISTRY and not exists(name):
        raise MXNetError(f"unknown operator {name!r}; {ADVICE}")
    return REGISTRY[name]
