"""Making sparse arrays from their parts, from other arrays and from SciPy's."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.context import Context
from addback.core.entries import Entries, whole_indices
from addback.core.errors import BadValue, blame
from addback.core.spec import CSR, ROW_SPARSE, Spec
from addback.core.types import FLOAT32, FLOAT64, Array, DType, Shape, as_dtype
from addback.ndarray.array import NDArray
from addback.ndarray.conversion import as_shape, host_array
from addback.ndarray.sparse_arrays import CSRNDArray, RowSparseNDArray
from addback.ops.definitions.shared.sparse import summed_by_row


def csr_matrix(
    arg1: Any, shape: Any = None, ctx: Context | None = None, dtype: Any = None
) -> CSRNDArray:
    """A CSR array from one of these:

    - `(data, indices, indptr)`, where the indices of each row rise;
    - `(data, (rows, columns))` in any order, where values at one place are summed;
    - `(m, n)`, the shape of an array of zeros;
    - a dense or sparse array, or one of SciPy's.

    `shape` defaults to the smallest that fits, and `dtype` to that of an array, or else float32.
    """
    with blame("csr_matrix"):
        if not isinstance(arg1, tuple) or _is_shape(arg1):
            made: Any = _converted(arg1, CSR, shape, dtype)
        elif len(arg1) == 3:
            values, columns, pointers = _values(arg1[0], dtype), *map(_indices, arg1[1:])
            shape = _shape(shape, CSR, lambda: (len(pointers) - 1, _bound(columns)))
            made = NDArray._of_entries(Entries.of_csr(shape, pointers, columns, values))
        elif len(arg1) == 2 and isinstance(arg1[1], tuple | list) and len(arg1[1]) == 2:
            rows, columns = map(_indices, arg1[1])
            shape = _shape(shape, CSR, lambda: (_bound(rows), _bound(columns)))
            made = _of_coordinates(shape, rows, columns, _values(arg1[0], dtype))
        else:
            raise BadValue("expected (data, indices, indptr), (data, (rows, columns)) or a shape")
    result: CSRNDArray = made._placed(ctx)
    return result


def row_sparse_array(
    arg1: Any, shape: Any = None, ctx: Context | None = None, dtype: Any = None
) -> RowSparseNDArray:
    """A row-sparse array from one of these:

    - `(data, indices)`, where `data[i]` is row `indices[i]`, and the indices rise;
    - a tuple of sizes, the shape of an array of zeros;
    - a dense or sparse array, or one of SciPy's.

    `shape` defaults to the smallest that fits, and `dtype` to that of an array, or else float32.
    """
    with blame("row_sparse_array"):
        if not isinstance(arg1, tuple) or _is_shape(arg1):
            made: Any = _converted(arg1, ROW_SPARSE, shape, dtype)
        elif len(arg1) == 2:
            values, rows = _values(arg1[0], dtype), _indices(arg1[1])
            shape = _shape(shape, ROW_SPARSE, lambda: (_bound(rows), *values.shape[1:]))
            values = values if values.size or rows.size else values.reshape(0, *shape[1:])
            made = NDArray._of_entries(Entries.of_rows(shape, rows, values))
        else:
            raise BadValue(f"expected (data, indices) or a shape, got {len(arg1)} items")
    result: RowSparseNDArray = made._placed(ctx)
    return result


def is_scipy_sparse(source: Any) -> bool:
    return any(cls.__module__.startswith("scipy.sparse") for cls in type(source).__mro__)


def _converted(source: Any, stype: str, shape: Any, dtype: Any) -> NDArray:
    if isinstance(source, tuple):
        made = NDArray._zeros(Spec(as_shape(source), as_dtype(dtype)).stored_as(stype))
    elif is_scipy_sparse(source):
        matrix, own = source.tocoo(), source.dtype if dtype is None else dtype
        size = _shape(source.shape, CSR, tuple)
        made = _of_coordinates(size, matrix.row, matrix.col, _values(matrix.data, own))
        made = made if stype == CSR else made.tostype(stype)
    elif isinstance(source, NDArray):
        made = source.astype(source.dtype if dtype is None else dtype, copy=False).tostype(stype)
    else:
        made = NDArray._copy_of(_values(source, dtype)).tostype(stype)
    if shape is not None and as_shape(shape) != made.shape:
        raise BadValue(f"shape is {shape}, but the array has shape {made.shape}")
    return made


def _of_coordinates(shape: Shape, rows: Array, columns: Array, values: Array) -> NDArray:
    if not rows.shape == columns.shape == values.shape == (values.size,):
        shapes = f"{values.shape}, {rows.shape} and {columns.shape}"
        raise BadValue(f"data, rows and columns have the shapes {shapes}, expected equal vectors")
    keys = whole_indices(rows, shape[0], "row") * shape[1]
    keys += whole_indices(columns, shape[1], "column")
    if (keys[1:] <= keys[:-1]).any():
        _, _, keys, values = summed_by_row(keys, values, shape[0] * shape[1])
    return NDArray._of_entries(Entries(shape, CSR, keys, values))


def _is_shape(items: tuple[Any, ...]) -> bool:
    return all(isinstance(item, int | np.integer) for item in items)


def _shape(given: Any, stype: str, smallest: Any) -> Shape:
    return Spec(as_shape(smallest() if given is None else given)).stored_as(stype).shape


def _bound(indices: Array) -> int:
    if not indices.size:
        raise BadValue("without indices the shape cannot be inferred; pass shape=")
    return int(whole_indices(indices, 2**62, "index").max()) + 1


def _values(source: Any, dtype: Any) -> Array:
    has_own = dtype is None and isinstance(source, NDArray | np.ndarray)
    wanted: DType = as_dtype(source.dtype if has_own else FLOAT32 if dtype is None else dtype)
    with np.errstate(all="ignore"):
        return host_array(source, wanted).astype(wanted, copy=False)


def _indices(source: Any) -> Array:
    return np.atleast_1d(host_array(source, FLOAT64))
