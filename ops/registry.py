"""Operators by name."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import TypeVar

from addback.core.errors import MXNetError
from addback.core.missing import ADVICE
from addback.ops.operator import Op

OpType = TypeVar("OpType", bound=type[Op])

REGISTRY: dict[str, type[Op]] = {}  # aliases included. It is whole only after `load_catalog`.
_interrupted: set[str] = set()  # names from files that Ctrl-C may have cut short, which run again

# A fork waits for the loading, which no thread of the child would finish.
_loading = threading.RLock()
os.register_at_fork(
    before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release
)


@cache
def load_catalog() -> None:
    """Register all operators and kernels. `import addback` has only those that arrays need."""
    with _loading:
        _import_definitions("addback.ops.catalog")


def _import_definitions(module: str) -> None:
    before = set(REGISTRY)
    try:
        import_module(module)
    except BaseException:
        _interrupted.update(REGISTRY.keys() - before)
        raise


def follow_catalog(definition: Callable[..., object]) -> None:
    """Before registering a user's operator or kernel, which comes after all of ours."""
    if not definition.__module__.startswith("addback."):
        load_catalog()


def register(name: str, *aliases: str) -> Callable[[OpType], OpType]:
    """Give an operator the name that graph files use, and further names."""

    def add(cls: OpType) -> OpType:
        follow_catalog(cls)
        cls.name = name
        for spelling in (name, *aliases):
            if REGISTRY.get(spelling, cls) is not cls and spelling not in _interrupted:
                raise MXNetError(f"an operator named {spelling!r} exists already")
            REGISTRY[spelling] = cls
        return cls

    return add


def is_of_numpy_mode(name: str) -> bool:
    return name.startswith(("_np_", "_npi_", "_npx_"))


def exists(name: str) -> bool:
    if name not in REGISTRY:
        load_catalog()
        if is_of_numpy_mode(name):
            _import_definitions("addback.ops.definitions.numpy")
    return name in REGISTRY


def find(name: str) -> type[Op]:
    if name not in REGISTRY and not exists(name):
        raise MXNetError(f"unknown operator {name!r}; {ADVICE}")
    return REGISTRY[name]
