"""NumPy helpers for working out expected values."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from addback.core.types import Array, Shape
from addback.test_utils.comparisons import on_host


def assign_each(the_input: Any, function: Callable[[Any], Any] | None) -> Array:
    """`function` of each element as float64, or without a function a copy."""
    return np.array(on_host(the_input)) if function is None else _mapped(function, the_input)


def assign_each2(input1: Any, input2: Any, function: Callable[[Any, Any], Any] | None) -> Array:
    """`function` of each pair of elements as float64, or without a function a copy of the first."""
    return np.array(on_host(input1)) if function is None else _mapped(function, input1, input2)


def np_reduce(dat: Array, axis: Any, keepdims: bool, numpy_reduce_func: Callable[..., Any]) -> Any:
    """Reduce over one axis, several or all, with a function that takes one axis at a time."""
    axes = range(dat.ndim) if axis is None else [int(i) % dat.ndim for i in np.atleast_1d(axis)]
    result = dat
    for one in sorted(axes, reverse=True):
        result = numpy_reduce_func(result, axis=one)
    return np.expand_dims(result, tuple(axes)) if keepdims else result


def collapse_sum_like(a: Array, shape: Shape) -> Array:
    """The gradient of broadcasting from `shape`: `a` summed over the axes that grew."""
    padded = (1,) * (a.ndim - len(shape)) + tuple(shape)
    axes = tuple(axis for axis, size in enumerate(padded) if size != a.shape[axis])
    return np.reshape(a.sum(axes), shape)


def _mapped(function: Callable[..., Any], *inputs: Any) -> Array:
    arrays = np.broadcast_arrays(*map(on_host, inputs))
    results = [function(*items) for items in zip(*(x.flat for x in arrays))]
    return np.array(results, np.float64).reshape(arrays[0].shape)
