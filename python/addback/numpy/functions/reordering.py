"""The same elements, mirrored, rotated or shifted."""

from __future__ import annotations

from typing import Any

from addback.numpy.applying import Operand, apply

__all__ = ["flip", "fliplr", "flipud", "roll", "rot90"]


def flip(m: Operand, axis: Any = None, out: Any = None, **kwargs: Any) -> Operand:
    """A copy in reverse order along one axis, several or all."""
    return apply("_npi_flip", m, axis=axis, out=out, **kwargs)


def flipud(m: Operand, **kwargs: Any) -> Operand:
    """`flip` along axis 0."""
    return flip(m, 0, **kwargs)


def fliplr(m: Operand, **kwargs: Any) -> Operand:
    """`flip` along axis 1."""
    return flip(m, 1, **kwargs)


def roll(a: Operand, shift: Any, axis: Any = None, **kwargs: Any) -> Operand:
    """A copy shifted along one axis, several or the flat array. The end wraps to the start."""
    return apply("_np_roll", a, shift=shift, axis=axis, **kwargs)


def rot90(m: Operand, k: int = 1, axes: Any = (0, 1), **kwargs: Any) -> Operand:
    """A copy after `k` quarter turns from the first of `axes` towards the second."""
    return apply("_npi_rot90", m, k=k, axes=axes, **kwargs)
