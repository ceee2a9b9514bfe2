"""Larger arrays, from copies of an array's elements or with a margin around them."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.errors import BadValue
from addback.numpy.applying import Operand, apply, creates
from addback.numpy.functions.creation import full
from addback.numpy.functions.reshaping import reshape
from addback.ops.attributes import to_text
from addback.ops.python_operators import SCALAR_TYPES

__all__ = ["broadcast_arrays", "broadcast_to", "meshgrid", "pad", "repeat", "resize", "tile"]


@creates
def broadcast_to(kind: Any, array: Any, shape: Any, **kwargs: Any) -> Operand:
    """A copy of an array or a number in `shape`, where -2 keeps the array's size."""
    if isinstance(array, SCALAR_TYPES):
        return full(kind, shape, array, **kwargs)
    return apply("_npi_broadcast_to", array, shape=shape, **kwargs)


def broadcast_arrays(*args: Operand) -> list[Operand]:
    """A copy of each array, in the shape to which they all broadcast."""
    made = apply("_npi_broadcast_arrays", *args) if args else []
    return [made] if len(args) == 1 else list(made)


def meshgrid(
    *xi: Operand, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> list[Operand]:
    """The coordinates of a grid's points, as copies. "xy" exchanges the first two axes of "ij"."""
    if indexing not in ("xy", "ij"):
        raise BadValue(f"indexing is {indexing!r}, expected 'xy' or 'ij'")
    axes = range(len(xi))
    places = [1, 0, *axes[2:]] if indexing == "xy" and len(xi) > 1 else axes
    lines = [reshape(x, tuple(-1 if i == at else 1 for i in axes)) for x, at in zip(xi, places)]
    return lines if sparse else broadcast_arrays(*lines)


def tile(A: Operand, reps: Any, **kwargs: Any) -> Operand:
    """`reps[i]` copies along axis i. The shorter of the shape and `reps` gets leading ones."""
    return apply("tile", A, reps=reps, **kwargs)


def repeat(a: Operand, repeats: int, axis: int | None = None, **kwargs: Any) -> Operand:
    """Each element `repeats` times in a row along `axis`, by default of the flat array."""
    return apply("repeat", a, repeats=repeats, axis=axis, **kwargs)


def resize(a: Operand, new_shape: Any, **kwargs: Any) -> Operand:
    """The elements in order, over and over until they fill `new_shape`. No elements give zeros."""
    return apply("_npi_resize", a, new_shape=new_shape, **kwargs)


def pad(
    x: Operand, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0, **kwargs: Any
) -> Operand:
    """A copy with margins: one width, a pair for before and after, or a pair for each axis.

    `mode` is "constant", "edge", "reflect", "symmetric", "wrap", "maximum" or "minimum".
    """
    if len(values := np.unique(constant_values)) != 1:
        raise BadValue(f"constant_values is {constant_values}; only one value is supported")
    if mode != "constant" and values[0]:
        raise BadValue(f"mode {mode!r} takes no constant_values")
    try:
        widths = np.atleast_2d(pad_width)
        pairs = np.broadcast_to(widths, (len(widths), 2))
    except ValueError:
        raise BadValue(f"pad_width is {pad_width}, expected a width or pairs of widths") from None
    options = {"pad_width": to_text(pairs), "mode": mode}  # as text it stays nested in graphs
    return apply("_npi_pad", x, constant_value=values.item() + 0, **options, **kwargs)
