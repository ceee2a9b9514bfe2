"""NumPy shape mode, in which rank 0 is a scalar and a size of 0 is empty and not unknown."""

from __future__ import annotations

from contextlib import AbstractContextManager

from addback.core import settings

__all__ = ["is_np_shape", "np_shape", "set_np_shape"]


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
