"""The parameters of a `SymbolBlock`."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.context import Context, check_context, cpu
from addback.core.errors import MXNetError, blame
from addback.core.files import FilePath
from addback.core.types import Shape
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.tape import modes
from addback.ndarray.creation import array
from addback.ndarray.params.files import load, save


class Parameter:
    """A named array, which has no value until one is loaded or set."""

    grad_req = "null"

    def __init__(self, name: str) -> None:
        self.name = name
        self._array: NDArray | None = None

    def __repr__(self) -> str:
        return f"Parameter {self.name} (shape={self.shape}, dtype={self.dtype})"

    @property
    def shape(self) -> Shape | None:
        return None if self._array is None else self._array.shape

    @property
    def dtype(self) -> Any:
        return np.float32 if self._array is None else self._array.dtype

    def data(self, ctx: Context | None = None) -> NDArray:
        """The array itself: the block sees what is written to it."""
        check_context(ctx)
        if self._array is None:
            raise MXNetError(
                f"parameter {self.name!r} has no value; load or set it, or name it as an input"
            )
        return self._array

    def list_data(self) -> list[NDArray]:
        return [self.data()]

    def list_ctx(self) -> list[Context]:
        return [cpu()]

    def set_data(self, data: Any) -> None:
        """Copy `data` in. The first value decides the shape, and the dtype if it is an NDArray."""
        with modes(recording=False):
            value = data if isinstance(data, NDArray) else array(data, dtype=self.dtype)
            self._check_shape(value)
            if self._array is None:
                self._array = value.copy()
            else:
                self._array[...] = value

    def _check_shape(self, value: NDArray) -> None:
        if self.shape not in (None, value.shape):
            raise MXNetError(f"parameter {self.name!r} has shape {self.shape}, got {value.shape}")


class ParameterDict(dict[str, Parameter]):
    """Parameters by name."""

    def load(
        self,
        filename: FilePath,
        ctx: Any = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        restore_prefix: str = "",
        cast_dtype: bool = False,
        dtype_source: str = "current",
    ) -> None:
        """Set the parameters from a checkpoint or a file that `save` wrote: all, or none.

        A parameter that has a value of another dtype needs `cast_dtype`, and then takes the
        "current" or the "saved" one.
        """
        self.reset_ctx(ctx)
        if dtype_source not in ("current", "saved"):
            raise MXNetError(f"dtype_source is {dtype_source!r}, expected 'current' or 'saved'")
        saved = load(filename) or {}
        with blame(str(filename)):
            if not isinstance(saved, dict):
                raise MXNetError("its arrays have no names")
            values = {
                restore_prefix + (key[4:] if key[:4] in ("arg:", "aux:") else key): value
                for key, value in saved.items()
            }
            if not allow_missing and (missing := [name for name in self if name not in values]):
                raise MXNetError(f"lacks {', '.join(missing)}; allow_missing=True accepts that")
            if not ignore_extra and (extra := [name for name in values if name not in self]):
                raise MXNetError(f"also holds {', '.join(extra)}; ignore_extra=True accepts that")
            pairs = [(self[name], value) for name, value in values.items() if name in self]
            for parameter, value in pairs:
                parameter._check_shape(value)
                if not (cast_dtype or parameter.shape is None or parameter.dtype == value.dtype):
                    raise MXNetError(
                        f"{parameter.name} is saved as {value._spec.dtype}, not "
                        f"{np.dtype(parameter.dtype)}; cast_dtype=True accepts that"
                    )
        for parameter, value in pairs:
            if parameter.shape is None or (
                dtype_source == "saved" and parameter.dtype != value.dtype
            ):
                parameter._array = value
            else:
                parameter.set_data(value)

    def save(self, filename: FilePath, strip_prefix: str = "") -> None:
        """Write the values by name, each without `strip_prefix`."""
        if stray := [name for name in self if not name.startswith(strip_prefix)]:
            raise MXNetError(f"parameter {stray[0]!r} does not start with {strip_prefix!r}")
        save(filename, {name.removeprefix(strip_prefix): p.data() for name, p in self.items()})

    def reset_ctx(self, ctx: Any) -> None:
        """Check a context or a list of them. Nothing moves, because all share their memory."""
        for context in ctx if isinstance(ctx, list | tuple) else [ctx]:
            check_context(context)

    def setattr(self, name: str, value: Any) -> None:
        """Set an attribute of every parameter."""
        for parameter in self.values():
            setattr(parameter, name, value)
