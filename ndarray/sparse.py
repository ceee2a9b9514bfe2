"""`mx.nd.sparse`: row-sparse and CSR arrays. Every operator takes them, and is a function here."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from addback.core.context import Context
from addback.core.errors import BadValue
from addback.ndarray import creation
from addback.ndarray.array import NDArray
from addback.ndarray.binary import sparse_function
from addback.ndarray.functions import FRONT_END
from addback.ndarray.sparse_arrays import BaseSparseNDArray, CSRNDArray, RowSparseNDArray
from addback.ndarray.sparse_creation import csr_matrix, is_scipy_sparse, row_sparse_array
from addback.ops.functions.namespaces import sparse_hooks

if TYPE_CHECKING:
    from addback.ndarray._operators import *  # noqa: F403 (a generated stub)

__all__ = [
    "BaseSparseNDArray",
    "CSRNDArray",
    "RowSparseNDArray",
    "add",
    "array",
    "csr_matrix",
    "divide",
    "empty",
    "multiply",
    "row_sparse_array",
    "subtract",
    "zeros",
]

add = sparse_function("add", "add")
subtract = sparse_function("subtract", "sub")
multiply = sparse_function("multiply", "mul")
divide = sparse_function("divide", "truediv")


def zeros(
    stype: str, shape: Any, ctx: Context | None = None, dtype: Any = None, **kwargs: Any
) -> NDArray:
    """An array of this storage type that stores nothing. Takes `out` and `req`."""
    return creation.zeros(shape, ctx, dtype, stype, **kwargs)


def empty(stype: str, shape: Any, ctx: Context | None = None, dtype: Any = None) -> NDArray:
    """As `zeros`."""
    return zeros(stype, shape, ctx, dtype)


def array(source_array: Any, ctx: Context | None = None, dtype: Any = None) -> NDArray:
    """A copy of a sparse array, or of one of SciPy's as a CSR array."""
    if not isinstance(source_array, BaseSparseNDArray) and not is_scipy_sparse(source_array):
        kind = type(source_array).__name__
        raise BadValue(f"expected a sparse array, got a {kind}; use tostype or csr_matrix")
    return creation.array(source_array, ctx, dtype)


__getattr__, __dir__ = sparse_hooks(globals(), FRONT_END)
