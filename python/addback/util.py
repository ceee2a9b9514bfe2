"""NumPy shape mode, in which rank 0 is a scalar and a size of 0 is empty and not unknown."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any

from addback.core import settings
from addback.core.context import num_gpus as get_gpu_count
from addback.core.errors import MXNetError

__all__ = [
    "get_gpu_count",
    "getenv",
    "is_np_array",
    "is_np_shape",
    "np_shape",
    "set_module",
    "set_np_shape",
    "setenv",
    "use_np_shape",
]


def np_shape(active: bool = True) -> AbstractContextManager[None]:
    """Turn NumPy shape mode on or off, for this thread inside the block."""
    return settings.changed(np_shape=bool(active))


def is_np_shape() -> bool:
    return settings.current.settings.np_shape


def set_np_shape(active: bool) -> bool:
    """Turn NumPy shape mode on or off for this thread, and return what it was."""
    before = settings.current.settings
    settings.current.settings = before._replace(np_shape=bool(active))
    return before.np_shape


def use_np_shape(func: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate a function so that it runs in NumPy shape mode."""
    if isinstance(func, type):
        raise MXNetError("use_np_shape does not take a class; decorate its methods")

    @wraps(func)
    def decorated(*args: Any, **kwargs: Any) -> Any:
        with np_shape():
            return func(*args, **kwargs)

    return decorated


def is_np_array() -> bool:
    """False, because there is no `mx.np`."""
    return False


def getenv(name: str) -> str | None:
    return os.environ.get(name)


def setenv(name: str, value: str | None) -> None:
    """Set an environment variable, or with None remove it."""
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value


def set_module(module: str | None) -> Callable[[Any], Any]:
    """A decorator that names the module in which a function or class is documented."""

    def decorate(target: Any) -> Any:
        target.__module__ = module or target.__module__
        return target

    return decorate
