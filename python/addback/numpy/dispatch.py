"""NumPy's own functions on `mx.np` arrays: they call those of `mx.np`, or else compute it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np

from addback.core.errors import BadType, MXNetError
from addback.ndarray.array import NDArray
from addback.numpy.fallback import call_numpy

_OTHER_MEANING = {"linalg.svd"}  # as in MXNet, it gives the reduced factors of wide matrices


def array_function(self: Any, func: Any, types: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    if not all(issubclass(kind, NDArray | np.ndarray) for kind in types):
        return NotImplemented
    name = f"{func.__module__}.{func.__name__}".removeprefix("numpy.")
    return _dispatch(name, func, args, kwargs)


def array_ufunc(self: Any, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    if method == "at" and isinstance(inputs[0], NDArray):  # it would write to read-only memory
        raise BadType(f"np.{ufunc.__name__}.at cannot change an mx.np array; assign to an index")
    if method != "__call__" or vars(np).get(ufunc.__name__) is not ufunc:
        return call_numpy(f"{ufunc.__name__}.{method}", getattr(ufunc, method), inputs, kwargs)
    if len(kwargs.get("out", ())) == 1:
        kwargs["out"] = kwargs["out"][0]
    # NumPy may pass a scalar as an array, whose dtype would then widen the result.
    operands = [x[()] if type(x) is np.ndarray and not x.ndim else x for x in inputs]
    return _dispatch(ufunc.__name__, ufunc, operands, kwargs)


def _dispatch(name: str, compute: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> Any:
    """What `mx.np` refuses goes to NumPy, by the route that refuses to lose a gradient."""
    own: Any = import_module("addback.numpy")
    for part in name.split("."):
        own = getattr(own, part, None)
    if own is not None and name not in _OTHER_MEANING:
        with suppress(MXNetError, TypeError, NotImplementedError):
            return own(*args, **kwargs)
    return call_numpy(name, compute, args, kwargs)
