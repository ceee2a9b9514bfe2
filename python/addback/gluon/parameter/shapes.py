"""Shapes of which some sizes are not known yet."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral
from operator import index
from typing import Any

from addback.core import settings
from addback.core.errors import BadType
from addback.core.types import Shape


def unknown_size() -> int:
    return -1 if settings.current.settings.np_shape else 0


def shape_is_known(shape: Sequence[int] | None) -> bool:
    """Whether it has all its sizes. Outside NumPy shape mode, 0 and () stand for unknown."""
    if shape is None or (not shape and unknown_size() == 0):
        return False
    return all(size > unknown_size() for size in shape)


def as_shape(shape: Any) -> Shape | None:
    try:
        sizes = (shape,) if isinstance(shape, Integral) else shape
        return None if sizes is None else tuple(map(index, sizes))
    except TypeError:
        raise BadType(f"shape is {shape!r}, expected a tuple of int") from None


def merged(first: Shape | None, second: Shape) -> Shape | None:
    """The shape that both describe, or None if they contradict each other."""
    if first is None or (not first and unknown_size() == 0):
        return second
    if len(first) != len(second) or any(a != b and min(a, b) > 0 for a, b in zip(first, second)):
        return None
    return tuple(map(max, first, second))
