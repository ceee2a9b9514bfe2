"""Shapes and dense arrays to test with. The random ones come from NumPy's global generator."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from addback.core.types import Array, Shape
from addback.ndarray.array import NDArray
from addback.ndarray.creation import array


def rand_shape_2d(dim0: int = 10, dim1: int = 10, allow_zero_size: bool = False) -> Shape:
    return _random_shape((dim0, dim1), allow_zero_size)


def rand_shape_3d(
    dim0: int = 10, dim1: int = 10, dim2: int = 10, allow_zero_size: bool = False
) -> Shape:
    return _random_shape((dim0, dim1, dim2), allow_zero_size)


def rand_shape_nd(num_dim: int, dim: int = 10, allow_zero_size: bool = False) -> Shape:
    return _random_shape((dim,) * num_dim, allow_zero_size)


def rand_coord_2d(x_low: int, x_high: int, y_low: int, y_high: int) -> tuple[int, int]:
    return np.random.randint(x_low, x_high), np.random.randint(y_low, y_high)


def random_arrays(*shapes: Shape) -> Any:
    """A normally distributed NumPy array of float32, or a list if there are several shapes."""
    arrays = [np.asarray(np.random.standard_normal(shape), np.float32) for shape in shapes]
    return arrays[0] if len(arrays) == 1 else arrays


def random_uniform_arrays(
    *shapes: Shape, low: float = 0, high: float = 1, dtype: Any = np.float32
) -> list[Array]:
    """A list with an evenly distributed NumPy array for each shape."""
    return [np.asarray(np.random.uniform(low, high, shape), dtype) for shape in shapes]


def random_sample(population: Sequence[Any], k: int) -> list[Any]:
    """`k` items from different places, in random order."""
    return [population[i] for i in np.random.choice(len(population), k, replace=False)]


def create_vector(size: int, dtype: Any = np.int64) -> NDArray:
    """The numbers from 0 to `size - 1`."""
    return array(np.arange(size), dtype=dtype)


def create_2d_tensor(rows: int, columns: int, dtype: Any = np.int64) -> NDArray:
    """A matrix whose elements are the numbers of their rows."""
    return array(np.broadcast_to(np.arange(rows)[:, None], (rows, columns)), dtype=dtype)


def get_identity_mat(size: int) -> NDArray:
    return array(np.eye(size, dtype=np.float32))


def get_identity_mat_batch(size: int) -> NDArray:
    """Two identity matrices."""
    return array(np.stack([np.eye(size, dtype=np.float32)] * 2))


def _random_shape(limits: Shape, allow_zero_size: bool) -> Shape:
    return tuple(np.random.randint(0 if allow_zero_size else 1, most + 1) for most in limits)
