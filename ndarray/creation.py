"""Functions that make arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from addback.core.context import Context, check_context
from addback.core.errors import BadType, BadValue
from addback.core.spec import Spec
from addback.core.types import Array, as_dtype
from addback.ndarray.array import NDArray
from addback.ndarray.assignment import assign_values, fits_float
from addback.ndarray.conversion import as_shape, dlpack_memory, host_array
from addback.ndarray.invoke import call
from addback.ndarray.sparse_creation import csr_matrix, is_scipy_sparse


def array(source_array: Any, ctx: Context | None = None, dtype: Any = None) -> NDArray:
    """A copy of anything array-like. The default dtype is float32, or that of an NDArray.

    A sparse array stays so, and one of SciPy's becomes a CSR array.
    """
    if isinstance(source_array, NDArray):
        return source_array.astype(source_array.dtype if dtype is None else dtype)._placed(ctx)
    if type(source_array) not in (np.ndarray, list) and is_scipy_sparse(source_array):
        return csr_matrix(source_array, ctx=ctx, dtype=dtype)
    dtype = as_dtype(dtype)
    values = host_array(source_array, dtype)
    result = NDArray(Spec(values.shape, dtype))._placed(ctx)
    assign_values(result, (...,), values)
    return result


def empty(
    shape: Any, ctx: Context | None = None, dtype: Any = None, stype: str | None = None
) -> NDArray:
    """An array whose elements have not been set."""
    return NDArray(Spec(as_shape(shape), as_dtype(dtype)).stored_as(stype or "default"))._placed(
        ctx
    )


def zeros(
    shape: Any = None,
    ctx: Context | None = None,
    dtype: Any = None,
    stype: str | None = None,
    **kwargs: Any,
) -> NDArray:
    """An array of zeros. Takes `out` and `req`."""
    if stype in (None, "default"):
        return full(shape, 0, ctx, dtype, **kwargs)
    nothing = empty(shape, ctx, dtype, stype)
    return nothing._call("_copy", **kwargs) if kwargs else nothing


def ones(
    shape: Any = None, ctx: Context | None = None, dtype: Any = None, **kwargs: Any
) -> NDArray:
    """An array of ones. Takes `out` and `req`."""
    return full(shape, 1, ctx, dtype, **kwargs)


def full(
    shape: Any,
    val: Any,
    ctx: Context | None = None,
    dtype: Any = None,
    out: NDArray | None = None,
    **kwargs: Any,
) -> NDArray:
    """An array filled with `val`: a number, or an array that broadcasts to `shape`."""
    if shape is None and not isinstance(out, NDArray):
        raise BadType("a shape is required")
    shape = out.shape if shape is None and out is not None else as_shape(shape)
    dtype = out.dtype if dtype is None and isinstance(out, NDArray) else dtype
    if fits_float(val):
        return create("_full", ctx, shape=shape, dtype=dtype, value=val, out=out, **kwargs)
    result = empty(shape, ctx, dtype)
    result[...] = val
    return result if out is None and not kwargs else result._call("_copy", out=out, **kwargs)


def arange(
    start: float,
    stop: float | None = None,
    step: float = 1.0,
    repeat: int = 1,
    infer_range: bool | None = None,
    ctx: Context | None = None,
    dtype: Any = None,
    **kwargs: Any,
) -> NDArray:
    """Values from `start` up to but without `stop`, each `repeat` times. Takes `out` and `req`."""
    return create(
        "_arange",
        ctx,
        start=start,
        stop=stop,
        step=step,
        repeat=repeat,
        infer_range=infer_range,
        dtype=dtype,
        **kwargs,
    )


def linspace(
    start: float,
    stop: float,
    num: int,
    endpoint: bool = True,
    ctx: Context | None = None,
    dtype: Any = None,
    **kwargs: Any,
) -> NDArray:
    """`num` evenly spaced values from `start` to `stop`. Takes `out` and `req`."""
    return create(
        "_linspace", ctx, start=start, stop=stop, num=num, endpoint=endpoint, dtype=dtype, **kwargs
    )


def eye(
    N: int, M: int = 0, k: int = 0, ctx: Context | None = None, dtype: Any = None, **kwargs: Any
) -> NDArray:
    """An N by M matrix (square if M is 0) with ones on diagonal `k`. Takes `out` and `req`."""
    return create("_eye", ctx, N=N, M=M, k=k, dtype=dtype, **kwargs)


def concatenate(
    arrays: Sequence[NDArray], axis: int = 0, always_copy: bool = True, **kwargs: Any
) -> NDArray:
    """The arrays joined along `axis`. Without `always_copy`, a lone array is returned itself."""
    if len(arrays) == 1 and not always_copy and not kwargs:
        return arrays[0]
    result: NDArray = call(NDArray, "Concat", *arrays, dim=axis, **kwargs)
    return result


def moveaxis(tensor: NDArray, source: Any, destination: Any, **kwargs: Any) -> NDArray:
    """A copy with the axes `source` moved to `destination`. Takes `out` and `req`."""
    # NumPy moves the axes of an empty array in which each axis's size is its number.
    try:
        axes = np.moveaxis(np.empty(range(tensor.ndim)), source, destination).shape
    except (TypeError, ValueError) as error:
        raise BadValue(f"moveaxis: {error}") from None
    return tensor._call("transpose", axes=axes, **kwargs)


def from_numpy(ndarray: Array, zero_copy: bool = True) -> NDArray:
    """An array with the dtype of a NumPy array, and with its memory too if `zero_copy`."""
    if not isinstance(ndarray, np.ndarray):
        raise BadType(f"from_numpy takes a NumPy array, got a {type(ndarray).__name__}")
    dtype = as_dtype(ndarray.dtype)
    if not zero_copy:
        return array(ndarray, dtype=dtype)
    return NDArray._sharing(ndarray)


def from_dlpack(dlpack: Any) -> NDArray:
    """An array that shares the memory of a DLPack capsule, or of an object with `__dlpack__`."""
    if isinstance(dlpack, NDArray):  # its capsule would hold a copy if its layout is blocked
        return dlpack.detach()
    return from_numpy(dlpack_memory(dlpack))


def create(operator: str, ctx: Context | None, /, *args: Any, **kwargs: Any) -> NDArray:
    """Call an operator that has a `dtype` attribute, which defaults to that of `out`."""
    ctx = check_context(ctx)
    if kwargs.get("dtype") is None and isinstance(kwargs.get("out"), NDArray):
        kwargs["dtype"] = kwargs["out"].dtype
    result: NDArray = call(NDArray, operator, *args, **kwargs)
    is_new = kwargs.get("out") is None and not (args and isinstance(args[0], NDArray))
    return result._placed(ctx) if is_new else result
