"""Reshaping by codes, with which a graph needs no sizes."""

from __future__ import annotations

from typing import Any

from addback.numpy.applying import Operand, apply

__all__ = ["reshape"]


def reshape(
    a: Operand, newshape: Any, reverse: bool = False, order: str = "C", **kwargs: Any
) -> Operand:
    """A copy in another shape. Besides sizes, `newshape` may hold these codes:

    -1 stands for whatever size is left; -2 keeps an axis; -3 drops one of size 1; -4 keeps all
    remaining axes; -5 merges two; -6 splits one into the two sizes that follow the code.
    With `reverse`, codes and axes are read from the right.
    """
    return apply("_npx_reshape", a, newshape=newshape, reverse=reverse, order=order, **kwargs)
