"""Random arrays of any storage type, from NumPy's global generator."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from addback.core.context import Context
from addback.core.errors import BadValue
from addback.core.types import Array, Shape
from addback.ndarray.array import NDArray
from addback.ndarray.creation import array
from addback.ndarray.sparse_creation import csr_matrix, row_sparse_array
from addback.test_utils.dense_samples import random_arrays
from addback.test_utils.references import assign_each

Modifier = Callable[[Any], Any] | None


def rand_sparse_ndarray(
    shape: Shape,
    stype: str,
    density: float | None = None,
    dtype: Any = None,
    distribution: str | None = None,
    data_init: float | None = None,
    rsp_indices: Any = None,
    modifier_func: Modifier = None,
    shuffle_csr_indices: bool = False,
    ctx: Context | None = None,
) -> tuple[NDArray, tuple[Any, ...]]:
    """A sparse array with values in [0, 1) or of `data_init`, and its parts.

    The parts are NumPy's `(data, indices)` if row-sparse, and `(indptr, indices, data)` if CSR.
    As in MXNet, `rsp_indices` and `modifier_func` concern row-sparse arrays alone.
    `shuffle_csr_indices` changes no value, and indices are always stored in order.
    """
    density = np.random.rand() if density is None else density
    dtype = np.float32 if dtype is None else dtype
    if not 0 <= density <= 1:
        raise BadValue(f"density is {density}, expected 0 to 1")
    if distribution not in (None, "uniform") and (distribution, stype) != ("powerlaw", "csr"):
        raise BadValue(f"a {stype} array has no distribution {distribution!r}")
    if stype == "row_sparse":
        if rsp_indices is None:
            rsp_indices = np.flatnonzero(np.random.rand(shape[0]) < density)
        rows = np.unique(np.asarray(rsp_indices, np.int64))
        values = _values((len(rows), *shape[1:]), data_init, dtype)
        values = assign_each(values, modifier_func).astype(dtype)
        return row_sparse_array((values, rows), shape, ctx, dtype), (values, rows)
    if stype != "csr" or len(shape) != 2:
        raise BadValue(f"expected row_sparse, or csr with two axes; got {stype!r} and {shape}")
    count = round(shape[0] * shape[1] * density)
    places = (_power_law if distribution == "powerlaw" else _even)(shape, count)
    parts = _values((count,), data_init, dtype), np.divmod(places, max(shape[1], 1))
    matrix = csr_matrix(parts, shape, ctx, dtype)
    return matrix, (matrix.indptr, matrix.indices, matrix.data)


def rand_ndarray(
    shape: Shape,
    stype: str = "default",
    density: float | None = None,
    dtype: Any = None,
    modifier_func: Modifier = None,
    shuffle_csr_indices: bool = False,
    distribution: str | None = None,
    ctx: Context | None = None,
) -> NDArray:
    """A normally distributed dense array, or the array of `rand_sparse_ndarray`."""
    if stype == "default":
        return array(random_arrays(shape), ctx, dtype)
    return rand_sparse_ndarray(
        shape, stype, density, dtype, distribution, modifier_func=modifier_func, ctx=ctx
    )[0]


def create_sparse_array(
    shape: Shape,
    stype: str,
    data_init: float | None = None,
    rsp_indices: Any = None,
    dtype: Any = None,
    modifier_func: Modifier = None,
    density: float = 0.5,
    shuffle_csr_indices: bool = False,
) -> NDArray:
    """The array of `rand_sparse_ndarray`."""
    return rand_sparse_ndarray(
        shape, stype, density, dtype, None, data_init, rsp_indices, modifier_func
    )[0]


def create_sparse_array_zd(
    shape: Shape,
    stype: str,
    density: float,
    data_init: float | None = None,
    rsp_indices: Any = None,
    dtype: Any = None,
    modifier_func: Modifier = None,
    shuffle_csr_indices: bool = False,
) -> NDArray:
    """`create_sparse_array`, where a row-sparse array stores `rsp_indices` or else nothing."""
    density = 0 if stype == "row_sparse" else density
    return create_sparse_array(shape, stype, data_init, rsp_indices, dtype, modifier_func, density)


def _values(shape: Shape, constant: float | None, dtype: Any) -> Array:
    values = np.random.random(shape) if constant is None else np.full(shape, constant)
    return values.astype(dtype)


def _even(shape: Shape, count: int) -> Array:
    # Unlike the global one, a Generator does not shuffle all places to choose a few.
    generator = np.random.default_rng(np.random.randint(2**31))
    return np.sort(generator.choice(shape[0] * shape[1], count, replace=False))


def _power_law(shape: Shape, count: int) -> Array:
    """Each row has one element, and the first rows have 1, 2, 4 and so on while `count` lasts."""
    rows, columns = shape
    if count < 2 * rows:
        raise BadValue(f"a power law needs two elements for each row, got {count} for {rows}")
    wanted = np.minimum(2 ** np.minimum(np.arange(rows), 62), columns) - 1
    spare = count - rows
    extra = np.diff(np.minimum(np.cumsum(wanted), spare), prepend=0)
    # What is left then fills the short rows, the longest first.
    room = (columns - 1 - extra)[::-1]
    extra += np.diff(np.minimum(np.cumsum(room), spare - extra.sum()), prepend=0)[::-1]
    return np.concatenate([row * columns + np.arange(n + 1) for row, n in enumerate(extra)])
