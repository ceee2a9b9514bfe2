"""The switches of NumPy mode. With its shapes, rank 0 is a scalar and a size of 0 is empty."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any

from addback.core import settings
from addback.core.context import num_gpus as get_gpu_count
from addback.core.errors import BadType, BadValue

__all__ = [
    "get_gpu_count",
    "getenv",
    "is_np_array",
    "is_np_shape",
    "np_array",
    "np_shape",
    "reset_np",
    "set_module",
    "set_np",
    "set_np_shape",
    "setenv",
    "use_np",
    "use_np_array",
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


def np_array(active: bool = True) -> AbstractContextManager[None]:
    """Have Gluon make `mx.np` arrays or not, for this thread inside the block."""
    return settings.changed(np_array=bool(active))


def is_np_array() -> bool:
    return settings.current.settings.np_array


def set_np(shape: bool = True, array: bool = True) -> None:
    """Turn NumPy mode on for this thread: its shapes, and `mx.np` arrays in Gluon."""
    if array and not shape:
        raise BadValue("NumPy's arrays need NumPy's shapes, so shape must be True")
    before = settings.current.settings
    settings.current.settings = before._replace(np_shape=bool(shape), np_array=bool(array))


def reset_np() -> None:
    """Turn NumPy mode off for this thread."""
    set_np(shape=False, array=False)


def use_np_shape(func: Any) -> Any:
    """Decorate a function, or each method of a class, so that it runs in NumPy shape mode."""
    return _running_with(func, np_shape=True)


def use_np_array(func: Any) -> Any:
    """As `use_np_shape`, for `np_array`."""
    return _running_with(func, np_array=True)


def use_np(func: Any) -> Any:
    """Both `use_np_shape` and `use_np_array`."""
    return _running_with(func, np_shape=True, np_array=True)


def _running_with(target: Any, **changes: bool) -> Any:
    if isinstance(target, type):
        for name in dir(target):
            member = inspect.getattr_static(target, name)
            if inspect.isfunction(member) and (name == "__init__" or not name.startswith("__")):
                setattr(target, name, _running_with(member, **changes))
        return target
    if not callable(target):
        raise BadType(f"expected a function or a class, got a {type(target).__name__}")

    @wraps(target)
    def decorated(*args: Any, **kwargs: Any) -> Any:
        with settings.changed(**changes):
            return target(*args, **kwargs)

    return decorated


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
