"""The same elements in another shape or order of axes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from addback.core.errors import BadType
from addback.executor.symbol.symbol import Symbol
from addback.ndarray.array import NDArray
from addback.numpy.applying import Operand, apply, unary_function

__all__ = [
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "copy",
    "expand_dims",
    "moveaxis",
    "ndim",
    "ravel",
    "reshape",
    "shape",
    "size",
    "squeeze",
    "swapaxes",
    "transpose",
]

# The quick way, for calls without options.
_copy = unary_function("copy", "_np_copy", np.copy)
_squeeze = unary_function("squeeze", "_np_squeeze", np.squeeze)
_transpose = unary_function("transpose", "_np_transpose", np.transpose)


def shape(a: Any) -> tuple[int, ...]:
    """The sizes of the axes of anything array-like."""
    if isinstance(a, Symbol):
        raise BadType("a symbol has no shape; use npx.shape_array")
    return a.shape if isinstance(a, NDArray) else np.shape(a)


def ndim(a: Any) -> int:
    """The number of axes."""
    return len(shape(a))


def size(a: Any, axis: int | None = None) -> int:
    """The number of elements, in all or along one axis."""
    return math.prod(shape(a)) if axis is None else shape(a)[axis]


def copy(a: Operand, **kwargs: Any) -> Operand:
    """A copy in new memory."""
    return _copy(a, **kwargs)


def reshape(a: Operand, newshape: Any, order: str = "C", **kwargs: Any) -> Operand:
    """A copy in another shape, in which one size may be -1. The method gives a view."""
    return apply("_np_reshape", a, newshape=newshape, order=order, **kwargs)


def transpose(a: Operand, axes: Any = None, **kwargs: Any) -> Operand:
    """A copy with its axes in this order, by default reversed."""
    if axes is None and not kwargs:
        return _transpose(a)
    return apply("_np_transpose", a, axes=axes, **kwargs)


def ravel(x: Operand, order: str = "C", **kwargs: Any) -> Operand:
    """A copy with one axis."""
    return reshape(x, -1, order, **kwargs)


def squeeze(a: Operand, axis: Any = None, out: Any = None, **kwargs: Any) -> Operand:
    """A copy without these axes of size 1, by default without any."""
    if axis is None and out is None and not kwargs:
        return _squeeze(a)
    return apply("_np_squeeze", a, axis=axis, out=out, **kwargs)


def expand_dims(a: Operand, axis: int, **kwargs: Any) -> Operand:
    """A copy with a new axis of size 1, which is `axis` of the result."""
    return apply("expand_dims", a, axis=axis, **kwargs)


def swapaxes(a: Operand, axis1: int, axis2: int, **kwargs: Any) -> Operand:
    """A copy with two axes exchanged."""
    return apply("SwapAxis", a, dim1=axis1, dim2=axis2, **kwargs)


def moveaxis(a: Operand, source: Any, destination: Any, **kwargs: Any) -> Operand:
    """A copy with one axis or several in new places. The others keep their order."""
    return apply("_np_moveaxis", a, source=source, destination=destination, **kwargs)


def atleast_1d(*arys: Operand) -> Any:
    """A copy of an array, or a list with one of each, in which a scalar has shape (1,)."""
    return apply("_np_atleast_1d", *arys)


def atleast_2d(*arys: Operand) -> Any:
    """As `atleast_1d`, with two axes or more. A vector becomes a row."""
    return apply("_np_atleast_2d", *arys)


def atleast_3d(*arys: Operand) -> Any:
    """As `atleast_2d`, and a matrix gets a last axis of size 1."""
    return apply("_np_atleast_3d", *arys)
