"""Gives NumPy back the names that it has removed since MXNet's time. What it still has stays."""

from __future__ import annotations

import builtins
import functools
import gc
import importlib
from collections.abc import Callable
from typing import Any

_BUILTINS = {
    **{name: name for name in ("bool", "complex", "float", "int", "object", "str")},
    "long": "int",
    "unicode": "str",
}
_MODULES = ("math", "os", "sys", "warnings")
# What has a new place in NumPy, with its old names.
_MOVED = {
    "all": "alltrue",
    "any": "sometrue",
    "asmatrix": "mat",
    "bool_": "bool8",
    "bytes_": "bytes0 string_",
    "clongdouble": "clongfloat longcomplex",
    "complex128": "cfloat complex_",
    "complex64": "singlecomplex",
    "cumprod": "cumproduct",
    "exceptions.AxisError": "AxisError",
    "exceptions.ComplexWarning": "ComplexWarning",
    "exceptions.ModuleDeprecationWarning": "ModuleDeprecationWarning",
    "exceptions.RankWarning": "RankWarning",
    "exceptions.TooHardError": "TooHardError",
    "exceptions.VisibleDeprecationWarning": "VisibleDeprecationWarning",
    "float64": "float_",
    "inf": "Inf Infinity PINF infty",
    "intp": "int0",
    "lib.array_utils.byte_bounds": "byte_bounds",
    "lib.npyio.DataSource": "DataSource",
    "longdouble": "longfloat",
    "nan": "NAN NaN",
    "ndim": "rank",
    "object_": "object0",
    "prod": "product",
    "round": "round_",
    "sctypeDict": "typeDict",
    "str_": "str0 unicode_",
    "trapezoid": "trapz",
    "uintp": "uint0",
    "void": "void0",
    "vstack": "row_stack",
}
_RENAMED_ARGUMENTS = {
    "reshape": ("newshape", "shape"),
    **dict.fromkeys(
        ("percentile", "quantile", "nanpercentile", "nanquantile"), ("interpolation", "method")
    ),
}


def restore(np: Any) -> None:
    version = tuple(map(int, np.__version__.split(".")[:2]))
    if version < (1, 24):  # another environment's, in a process that the script has started
        return
    names = vars(np)
    if "asscalar" in names:  # restored already
        return
    exported = _rewritten(np)
    for path, olds in _MOVED.items():
        for old in set(olds.split()) - names.keys():
            try:
                exported[old] = functools.reduce(getattr, path.split("."), np)
            except AttributeError:
                continue  # this release has neither
    np.__all__ += [name for name in exported if name not in names]
    # `from numpy import *` never gave these.
    others = {old: getattr(builtins, new) for old, new in _BUILTINS.items()}
    others.update({name: importlib.import_module(name) for name in _MODULES})
    for name, value in {**exported, **others}.items():
        names.setdefault(name, value)
    vars(np.lib).setdefault("pad", np.pad)
    np.fromstring = _Adapted(np.fromstring, functools.partial(_fromstring, np))
    if version >= (2, 4):
        for name, (old, new) in _RENAMED_ARGUMENTS.items():
            names[name] = _Adapted(names[name], functools.partial(_renaming, old, new))
    _restore_methods(np)


def _rewritten(np: Any) -> dict[str, Any]:
    """What has no equal left in NumPy."""

    def asfarray(a: Any, dtype: Any = float) -> Any:
        return np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else float)

    def in1d(ar1: Any, ar2: Any, *args: Any, **kwargs: Any) -> Any:
        return np.isin(ar1, ar2, *args, **kwargs).ravel()

    def dtype_of(x: Any) -> Any:
        return x.dtype if isinstance(x, (np.ndarray, np.generic)) else np.dtype(x)

    class Casts:
        def __getitem__(self, dtype: Any) -> Any:
            return lambda x: np.array(x).astype(dtype)

    return {
        "NINF": -np.inf,
        "NZERO": -0.0,
        "PZERO": 0.0,
        "alen": lambda a: len(np.atleast_1d(a)),
        "asfarray": asfarray,
        "asscalar": lambda a: a.item(),
        "cast": Casts(),
        "fastCopyAndTranspose": lambda a: np.transpose(a).copy(),
        "in1d": in1d,
        "issubclass_": lambda a, b: isinstance(a, type) and issubclass(a, b),
        "issubsctype": lambda a, b: np.issubdtype(dtype_of(a), b),
        "msort": lambda a: np.sort(a, axis=0),
        "sctype2char": lambda x: dtype_of(x).char,
        "sctypes": {
            "int": [np.int8, np.int16, np.int32, np.int64],
            "uint": [np.uint8, np.uint16, np.uint32, np.uint64],
            "float": [np.float16, np.float32, np.float64, np.longdouble],
            "complex": [np.complex64, np.complex128, np.clongdouble],
            "others": [bool, object, bytes, str, np.void],
        },
    }


class _Adapted:
    """A function of NumPy's, called through `adapter`.

    It equals the original, which is what `__array_function__` hands to other libraries.
    """

    def __init__(self, function: Any, adapter: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self._function, self._adapter = function, adapter

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._adapter(self._function, *args, **kwargs)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._function

    def __hash__(self) -> int:
        return hash(self._function)

    def __reduce__(self) -> str:
        return str(self._function.__name__)


def _renaming(old: str, new: str, function: Any, *args: Any, **kwargs: Any) -> Any:
    if old in kwargs and new not in kwargs:
        kwargs[new] = kwargs.pop(old)
    return function(*args, **kwargs)


def _fromstring(
    np: Any, parse: Any, string: Any, dtype: Any = float, count: int = -1, sep: str = "", **kw: Any
) -> Any:
    if sep:
        return parse(string, dtype, count, sep=sep, **kw)
    content = string.encode() if isinstance(string, str) else string
    return np.frombuffer(content, dtype, count, **kw).copy()


def _restore_methods(np: Any) -> None:
    import ctypes  # not at the start of every process; NumPy has loaded it by now

    def tostring(self: Any, order: str = "C") -> Any:
        return self.tobytes(order)

    def ptp(self: Any, *args: Any, **kwargs: Any) -> Any:
        return np.ptp(np.asarray(self), *args, **kwargs)

    def newbyteorder(self: Any, new_order: str = "S") -> Any:
        return self.view(self.dtype.newbyteorder(new_order))

    def itemset(self: Any, *args: Any) -> None:
        *index, value = args
        where = index[0] if len(index) == 1 else tuple(index)
        (self if isinstance(where, tuple) and where else self.flat)[where or 0] = value

    # A built-in class refuses `setattr`. Ordinary methods may go into its dict all the same, as C
    # extensions put them there, if Python is then told to drop what it has cached.
    (methods,) = gc.get_referents(vars(np.ndarray))
    for method in (tostring, ptp, newbyteorder, itemset):
        if not hasattr(np.empty(0), method.__name__):
            methods[method.__name__] = method
            ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyType_Modified", ctypes.pythonapi))(
                np.ndarray
            )
