"""The same elements in another shape or order of axes."""

from __future__ import annotations

from typing import Any

from addback.numpy.applying import Operand, apply

__all__ = ["copy", "reshape", "transpose"]


def copy(a: Operand, **kwargs: Any) -> Operand:
    """A copy in new memory."""
    return apply("_np_copy", a, **kwargs)


def reshape(a: Operand, newshape: Any, order: str = "C", **kwargs: Any) -> Operand:
    """A copy in another shape, in which one size may be -1. The method gives a view."""
    return apply("_np_reshape", a, newshape=newshape, order=order, **kwargs)


def transpose(a: Operand, axes: Any = None, **kwargs: Any) -> Operand:
    """A copy with its axes in this order, by default reversed."""
    return apply("_np_transpose", a, axes=axes, **kwargs)
