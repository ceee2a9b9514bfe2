"""Checks on axis attributes."""

from __future__ import annotations

from addback.core.errors import BadValue, MXNetError
from addback.core.types import Shape


def normalize_axis(axis: int, shape: Shape) -> int:
    """`axis` counted from the front."""
    if not -len(shape) <= axis < len(shape):
        raise MXNetError(f"axis {axis} is out of range for shape {shape}")
    return axis % len(shape)


def normalize_axes(axes: tuple[int, ...], shape: Shape) -> tuple[int, ...]:
    """Distinct `axes` counted from the front, in their order."""
    normal = tuple(normalize_axis(axis, shape) for axis in axes)
    if len(set(normal)) < len(normal):
        raise BadValue(f"axes {axes} name an axis of shape {shape} twice")
    return normal
