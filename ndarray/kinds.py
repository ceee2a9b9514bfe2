"""Choosing between the arrays or symbols of NumPy mode and the others."""

from __future__ import annotations

from typing import Any, TypeVar

from addback.core.settings import current

Tensor = TypeVar("Tensor", bound=Any)


def of_kind(x: Tensor, is_numpy: bool) -> Tensor:
    """The same array or symbol, with NumPy's rules or without."""
    same: Tensor = x.as_np_ndarray() if is_numpy else x.as_nd_ndarray()
    return same


def in_mode(x: Tensor) -> Tensor:
    """What was made without an operand to take after, as the kind that the thread's mode has."""
    return of_kind(x, True) if current.settings.np_array else x
