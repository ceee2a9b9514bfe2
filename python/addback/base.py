"""`mx.base`: the error classes, and the types and small helpers that scripts import."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.missing import explain_missing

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


class _DenseArraysOnly(MXNetError):
    _lacking: str

    def __init__(self, function: Callable[..., Any], alias: str | None, *args: Any) -> None:
        super().__init__(function, alias, *args)
        self.function, self.alias = function.__name__, alias

    def __str__(self) -> str:
        name = f"{self.function} ({self.alias})" if self.alias else self.function
        return f"{name} needs a dense NDArray, not {self._lacking}"


class NotImplementedForSymbol(_DenseArraysOnly):
    """`function`, also written as the operator `alias`, cannot take a symbol."""

    _lacking = "a Symbol"


class NotSupportedForSparseNDArray(_DenseArraysOnly):
    """`function`, also written as the operator `alias`, cannot take a sparse array."""

    _lacking = "a sparse one"


def py_str(text: bytes) -> str:
    return text.decode()


def data_dir_default() -> str:
    return os.path.join(os.path.expanduser("~"), ".mxnet")


def data_dir() -> str:
    """The folder of downloaded models and data: `MXNET_HOME`, or else `~/.mxnet`."""
    return os.environ.get("MXNET_HOME", data_dir_default())


def _as_list(value: Any) -> Any:
    """Private in MXNet too, but libraries import it."""
    return value if isinstance(value, list | tuple) else [value]


explain_missing(globals())
