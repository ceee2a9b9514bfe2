"""Choosing between the arrays or symbols of NumPy mode and the others."""

from __future__ import annotations

from typing import Any

from addback.core.settings import current


def of_kind(x: Any, is_numpy: bool) -> Any:
    """The same array or symbol, with NumPy's rules or without."""
    return x.as_np_ndarray() if is_numpy else x.as_nd_ndarray()


def in_mode(x: Any) -> Any:
    """What was made without an operand to take after, as the kind that the thread's mode has."""
    return x.as_np_ndarray() if current.settings.np_array else x
