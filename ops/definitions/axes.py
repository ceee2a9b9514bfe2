"""Checks on axis attributes."""

from __future__ import annotations

from addback.core.errors import MXNetError
from addback.core.types import Shape


def normalize_axis(axis: int, shape: Shape) -> int:
    """`axis` counted from the front."""
    if not -len(shape) <= axis < len(shape):
        raise MXNetError(f"axis {axis} is out of range for shape {shape}")
    return axis % len(shape)
