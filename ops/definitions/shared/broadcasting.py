"""Undoing a broadcast or a reshape, as gradients must."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.types import Array, Shape
from addback.ops.gradient import Namespace


def broadcast_axes(small: Shape, large: Shape) -> tuple[int, ...]:
    """The axes of `large` along which an array of shape `small` is repeated."""
    padded = ((1,) * len(large) + small)[len(small) :]
    return tuple(axis for axis, size in enumerate(large) if padded[axis] != size)


def sum_to_shape(grad: Array, shape: Shape) -> Any:
    """The gradient of an operand of this shape that was broadcast, in NumPy."""
    axes = broadcast_axes(shape, grad.shape)
    wide = np.float64 if grad.dtype.kind == "f" else np.int64
    return (grad.sum(axes, dtype=wide) if axes else grad).reshape(shape)


def reshaped(F: Namespace[Any], array: Any, shape: Shape) -> Any:
    return array if array.shape == shape else F._reshape_exact(array, shape=shape)


def unbroadcast(F: Namespace[Any], grad: Any, shape: Shape) -> Any:
    """The gradient of an operand of this shape that was broadcast, from operators."""
    axes = broadcast_axes(shape, grad.shape)
    return reshaped(F, F.sum(grad, axis=axes, keepdims=True) if axes else grad, shape)
