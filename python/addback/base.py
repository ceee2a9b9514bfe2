"""`mx.base`: the error classes, and the types and small helpers that scripts import."""

from __future__ import annotations

import ctypes
import os
from typing import Any, NoReturn

import numpy as np

from addback.core.errors import MXNetError, NotImplementedForSymbol, NotSupportedForSparseNDArray
from addback.core.missing import ADVICE, explain_missing, missing_attribute

__all__ = [
    "MXNetError",
    "NotImplementedForSymbol",
    "NotSupportedForSparseNDArray",
    "data_dir",
    "data_dir_default",
    "integer_types",
    "mx_real_t",
    "numeric_types",
    "py_str",
    "string_types",
]

string_types = (str,)
numeric_types = (float, int, np.generic)
integer_types = (int, np.int32, np.int64)
mx_real_t = np.float32


class _NoLibrary:
    """MXNet's C library. Scripts import it and its helpers, and often never use them."""

    def __getattr__(self, name: str) -> NoReturn:
        raise missing_attribute(f"{__name__}._LIB", name)

    def __call__(self, *args: Any) -> NoReturn:
        raise MXNetError(f"MXNet's C API is missing from addback; {ADVICE}")


_LIB = check_call = c_str_array = _NoLibrary()
NDArrayHandle = SymbolHandle = ctypes.c_void_p  # nothing here gives or takes one
mx_uint = ctypes.c_uint


def py_str(text: bytes | str) -> str:
    """Callbacks decode names with it, which addback gives them as text already."""
    return text if isinstance(text, str) else text.decode()


def data_dir_default() -> str:
    return os.path.join(os.path.expanduser("~"), ".mxnet")


def data_dir() -> str:
    """The folder of downloaded models and data: `MXNET_HOME`, or else `~/.mxnet`."""
    return os.environ.get("MXNET_HOME", data_dir_default())


def _as_list(value: Any) -> Any:
    """Private in MXNet too, but libraries import it."""
    return value if isinstance(value, list | tuple) else [value]


explain_missing(globals())
