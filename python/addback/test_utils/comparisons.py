"""Comparing arrays, with tolerances that follow their dtypes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from addback.core.types import Array
from addback.ndarray.array import NDArray

_EXACT = ("bool", "int8", "uint8", "int32", "uint32", "int64", "uint64")


def _by_dtype(half: float, single: float, double: float) -> dict[Any, float]:
    return {np.dtype("f2"): half, np.dtype("f4"): single, np.dtype("f8"): double}


def default_rtols() -> dict[Any, float]:
    return _by_dtype(1e-2, 1e-4, 1e-5) | {np.dtype(name): 0 for name in _EXACT}


def default_atols() -> dict[Any, float]:
    return _by_dtype(1e-1, 1e-3, 1e-20) | {np.dtype(name): 0 for name in _EXACT}


def default_numeric_eps() -> dict[Any, float]:
    """The step of a finite difference, by dtype."""
    return _by_dtype(2**-6, 2**-9, 2**-14)


def effective_dtype(dat: Any) -> np.dtype[Any]:
    """The dtype whose precision the array was computed in, which on a CPU is its own."""
    dtype: np.dtype[Any] = np.dtype(dat.dtype)
    return dtype


def get_tolerance(dat: Any, tol: Any, default_tol: Mapping[Any, float]) -> Any:
    """`tol` if it is a number, or else the entry for the dtype of `dat` in it or the defaults."""
    if tol is not None and not isinstance(tol, Mapping):
        return tol
    given = {np.dtype(dtype): value for dtype, value in (tol or {}).items()}
    return {**default_tol, **given}.get(effective_dtype(dat), 0)


def get_tols(x: Any, y: Any, rtol: Any, atol: Any) -> tuple[float, float]:
    """The relative and absolute tolerances that suit the less precise of two arrays."""
    if isinstance(rtol, float) and isinstance(atol, float):
        return rtol, atol
    pair = [v if hasattr(v, "dtype") else np.asarray(v) for v in (x, y)]
    return (
        max(get_tolerance(v, rtol, default_rtols()) for v in pair),
        max(get_tolerance(v, atol, default_atols()) for v in pair),
    )


def get_rtol(rtol: float | None = None, dtype: Any = np.float64) -> float:
    return default_rtols()[np.dtype(dtype)] if rtol is None else rtol


def get_atol(atol: float | None = None, dtype: Any = np.float64) -> float:
    return default_atols()[np.dtype(dtype)] if atol is None else atol


def get_etol(etol: float | None = None) -> float:
    return etol or 0


def same(a: Any, b: Any) -> bool:
    """Whether two arrays have equal shapes and elements."""
    return np.array_equal(on_host(a), on_host(b))


def same_array(array1: NDArray, array2: NDArray) -> bool:
    """Whether a write to the first array shows in the second. Both keep their values."""
    if not same(array1, array2):
        return False
    kept = array1.copy()
    array1[:] = array1.asnumpy() == 0  # differs from every old element, in any dtype
    is_shared = same(array1, array2)
    array1[:] = kept
    return is_shared


def almost_equal(
    a: Any,
    b: Any,
    rtol: Any = None,
    atol: Any = None,
    equal_nan: bool = False,
    use_broadcast: bool = True,
) -> bool:
    """Whether `assert_almost_equal` passes."""
    try:
        assert_almost_equal(a, b, rtol, atol, equal_nan=equal_nan, use_broadcast=use_broadcast)
    except AssertionError:
        return False
    return True


def assert_almost_equal(
    a: Any,
    b: Any,
    rtol: Any = None,
    atol: Any = None,
    names: tuple[str, str] = ("a", "b"),
    equal_nan: bool = False,
    use_broadcast: bool = True,
    mismatches: tuple[int, int] = (10, 10),
) -> None:
    """Assert `|a - b| <= atol + rtol * |b|`. A failure lists the first `mismatches[0]` places."""
    a, b = on_host(a), on_host(b)
    if not use_broadcast and a.shape != b.shape:
        raise AssertionError(f"{names[0]} has shape {a.shape}, {names[1]} has {b.shape}")
    assert_almost_equal_with_err(a, b, rtol, atol, 0, names, equal_nan, mismatches)


def assert_almost_equal_with_err(
    a: Any,
    b: Any,
    rtol: Any = None,
    atol: Any = None,
    etol: float | None = None,
    names: tuple[str, str] = ("a", "b"),
    equal_nan: bool = False,
    mismatches: tuple[int, int] = (10, 10),
) -> None:
    """`assert_almost_equal`, but the share `etol` of the elements may differ."""
    a, b = on_host(a), on_host(b)
    rtol, atol = get_tols(a, b, rtol, atol)
    if any(m != n and 1 not in (m, n) for m, n in zip(a.shape[::-1], b.shape[::-1])):
        raise AssertionError(f"{names[0]} has shape {a.shape}, {names[1]} has {b.shape}")
    is_exact = not rtol and not atol and not equal_nan  # floats would round large integers
    differs = np.atleast_1d(a != b)
    if not is_exact and differs.any():  # isclose makes several copies of its arrays
        differs = np.atleast_1d(~np.isclose(a, b, rtol, atol, equal_nan))
    count = np.count_nonzero(differs)
    if count > get_etol(etol) * differs.size:
        a, b = np.broadcast_to(a, differs.shape), np.broadcast_to(b, differs.shape)
        places = map(tuple, np.argwhere(differs)[: mismatches[0]].tolist())
        raise AssertionError(
            f"{names[0]} differs from {names[1]} in {count} of {differs.size} elements "
            f"(rtol={rtol}, atol={atol})"
            + "".join(f"\n  at {place}: {a[place]} and {b[place]}" for place in places)
        )


def assert_almost_equal_ignore_nan(
    a: Any, b: Any, rtol: Any = None, atol: Any = None, names: tuple[str, str] = ("a", "b")
) -> None:
    """`assert_almost_equal` of the places where neither array is NaN."""
    a, b = on_host(a), on_host(b)
    skipped = np.isnan(a) | np.isnan(b)
    assert_almost_equal(np.where(skipped, 0, a), np.where(skipped, 0, b), rtol, atol, names)


def assert_allclose(
    a: Any, b: Any, rtol: float = 1e-7, atol: float = 0, equal_nan: bool = True
) -> None:
    """`assert_almost_equal` with NumPy's defaults."""
    assert_almost_equal(a, b, rtol, atol, equal_nan=equal_nan)


def compare_ndarray_tuple(t1: Any, t2: Any, rtol: Any = None, atol: Any = None) -> None:
    """`assert_almost_equal` through nested tuples, such as states. A None is not compared."""
    if t1 is None or t2 is None:
        return
    if isinstance(t1, tuple | list):
        for first, second in zip(t1, t2):
            compare_ndarray_tuple(first, second, rtol, atol)
    else:
        assert_almost_equal(t1, t2, rtol, atol)


def assert_exception(
    f: Callable[..., Any], exception_type: type[BaseException], *args: Any, **kwargs: Any
) -> None:
    """Assert that `f(*args, **kwargs)` raises that exception."""
    np.testing.assert_raises(exception_type, f, *args, **kwargs)


def on_host(value: Any) -> Array:
    return value.asnumpy() if isinstance(value, NDArray) else np.asarray(value)
