"""`ParameterDict`: parameters by name, which blocks make, share, save and load."""

from __future__ import annotations

import textwrap
from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView
from typing import Any

import numpy as np

from addback import initializer
from addback._formats.parameter_files import untagged
from addback.core.context import Context
from addback.core.errors import (
    BadAssumption,
    BadKey,
    BadValue,
    BadValueOrAssumption,
    MXNetError,
    blame,
)
from addback.core.files import FilePath
from addback.core.types import as_dtype
from addback.executor.nodes.propagation import listing
from addback.gluon.parameter.single import Constant, Parameter
from addback.ndarray.array import NDArray
from addback.ndarray.params import files


class ParameterDict:
    """`get` puts `prefix` before a name, and takes a parameter from `shared` if it is there."""

    def __init__(self, prefix: str = "", shared: ParameterDict | None = None) -> None:
        self._prefix, self._shared = prefix, shared
        self._params: dict[str, Parameter] = {}

    def __repr__(self) -> str:
        lines = "\n".join(textwrap.indent(repr(parameter), "  ") for parameter in self.values())
        return f"{self._prefix}{' ' * bool(self._prefix)}(\n{lines}\n)"

    def __getitem__(self, key: str) -> Parameter:
        return self._params[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._params)

    def __contains__(self, key: object) -> bool:
        return key in self._params

    def __len__(self) -> int:
        return len(self._params)

    def __bool__(self) -> bool:
        """True even if it is empty, as in MXNet: blocks pass one on with `params or other`."""
        return True

    def items(self) -> ItemsView[str, Parameter]:
        return self._params.items()

    def keys(self) -> KeysView[str]:
        return self._params.keys()

    def values(self) -> ValuesView[Parameter]:
        return self._params.values()

    @property
    def prefix(self) -> str:
        return self._prefix

    # ---- Making and sharing ----

    def get(self, name: str, **kwargs: Any) -> Parameter:
        """The parameter `prefix + name`: one that exists and fits `kwargs`, or else a new one."""
        name = self._prefix + name
        found = self._get_impl(name)
        if found is None:
            found = self._params[name] = Parameter(name, **kwargs)
            return found
        for key, wanted in kwargs.items():
            present = getattr(found, key, None)
            if key == "shape" or present is None:
                setattr(found, key, wanted)
            elif wanted is not None and not _agree(key, present, wanted):
                raise BadAssumption(f"parameter {name!r} has {key}={present!r}, not {wanted!r}")
        return found

    def get_constant(self, name: str, value: Any = None) -> Constant:
        """The constant `prefix + name`: one that exists, or else a new one of `value`."""
        name = self._prefix + name
        found = self._get_impl(name)
        if found is None:
            if value is None:
                raise BadKey(f"there is no constant {name!r}; give its value")
            found = self._params[name] = Constant(name, value)
        elif not isinstance(found, Constant):
            raise BadAssumption(f"parameter {name!r} exists, and is no constant")
        elif value is not None and not np.array_equal(found.value, np.asarray(value, found.dtype)):
            raise BadAssumption(f"constant {name!r} exists with another value")
        return found

    def _get_impl(self, name: str) -> Parameter | None:
        if name not in self._params and self._shared is not None and name in self._shared:
            self._params[name] = self._shared[name]
        return self._params.get(name)

    def update(self, other: ParameterDict | Mapping[str, Parameter]) -> None:
        """Add all of `other`. One name may not stand for two parameters."""
        for name, parameter in other.items():
            if self._params.get(name, parameter) is not parameter:
                raise BadAssumption(
                    f"two parameters are named {name!r}; give their blocks different prefixes"
                )
        self._params.update(other.items())

    # ---- On every parameter ----

    def initialize(
        self, init: Any = None, ctx: Any = None, verbose: bool = False, force_reinit: bool = False
    ) -> None:
        """`init` is for those without their own initializer, and is `Uniform()` by default."""
        if verbose:
            init = initializer.create("uniform" if init is None else init).set_verbosity(True)
        for parameter in self.values():
            parameter.initialize(None, ctx, init, force_reinit=force_reinit)

    def zero_grad(self) -> None:
        for parameter in self.values():
            parameter.zero_grad()

    def reset_ctx(self, ctx: Any) -> None:
        for parameter in self.values():
            parameter.reset_ctx(ctx)

    def list_ctx(self) -> list[Context]:
        """Every context that one of them is on."""
        return list({context: None for each in self.values() for context in each.list_ctx()})

    def setattr(self, name: str, value: Any) -> None:
        """Set an attribute of every parameter, such as `grad_req` or `lr_mult`."""
        for parameter in self.values():
            setattr(parameter, name, value)

    # ---- Files ----

    def save(self, filename: FilePath, strip_prefix: str = "") -> None:
        """Write the values by name, each without `strip_prefix`."""
        if stray := [name for name in self if not name.startswith(strip_prefix)]:
            raise BadValue(f"parameter {stray[0]!r} does not start with {strip_prefix!r}")
        values = {name.removeprefix(strip_prefix): x._reduce() for name, x in self.items()}
        files.save(filename, values)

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

        A value of another dtype needs `cast_dtype`. The parameter then has the "current" or the
        "saved" one.
        """
        options = allow_missing, ignore_extra, restore_prefix, filename, cast_dtype, dtype_source
        self.load_dict(named_arrays(filename), ctx, *options)

    def load_dict(
        self,
        param_dict: Mapping[str, NDArray],
        ctx: Any = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        restore_prefix: str = "",
        filename: FilePath | None = None,
        cast_dtype: bool = False,
        dtype_source: str = "current",
    ) -> None:
        """As `load`, from arrays by name."""
        values = {restore_prefix + untagged(key): value for key, value in param_dict.items()}
        with blame(str(filename or "param_dict")):
            assign(self._params, values, ctx, allow_missing, ignore_extra, cast_dtype, dtype_source)


def named_arrays(filename: FilePath) -> dict[str, NDArray]:
    saved = files.load(filename) or {}
    if not isinstance(saved, dict):
        raise MXNetError(f"{filename!s}: its arrays have no names")
    return saved


def assign(
    parameters: Mapping[str, Parameter],  # a shared one has several names, and needs one value
    values: Mapping[str, NDArray],
    ctx: Any,
    allow_missing: bool,
    ignore_extra: bool,
    cast_dtype: bool,
    dtype_source: str,
) -> None:
    """Give each parameter the value of its name. A refusal changes none."""
    given = {parameters[name]: value for name, value in values.items() if name in parameters}
    if not allow_missing and (missing := [n for n, x in parameters.items() if x not in given]):
        raise BadAssumption(f"lacks {listing(missing)}; allow_missing=True accepts that")
    if not ignore_extra and (extra := [name for name in values if name not in parameters]):
        raise BadValueOrAssumption(f"also holds {listing(extra)}; ignore_extra=True accepts that")
    for parameter, value in given.items():
        parameter._check_loadable(value, ctx, cast_dtype, dtype_source)
    for parameter, value in given.items():
        parameter._load_init(value, ctx, cast_dtype, dtype_source)


def _agree(key: str, present: Any, wanted: Any) -> bool:
    if key == "dtype":
        return as_dtype(present) == as_dtype(wanted)
    if key == "init" and type(present) is type(wanted) and hasattr(wanted, "dumps"):
        return bool(present is wanted or present.dumps() == wanted.dumps())
    return bool(present == wanted)
