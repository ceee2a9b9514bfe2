"""Type stubs for the operator functions, which `mx.nd` and `mx.sym` make at run time.

A stub holds only those functions. Its module star-imports it under TYPE_CHECKING, so the module's
own source stays what editors and mypy read.
"""

from __future__ import annotations

import importlib
import inspect
import textwrap
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

import numpy as np

from addback.ops.calling import operator_names
from addback.ops.operator import REQUIRED, Op
from addback.ops.registry import REGISTRY


class Namespace(NamedTuple):
    module: str
    prefix: str  # of its operators' names
    operand: str
    stub_path: str


def _namespaces(package: str, operand: str, folder: str) -> list[Namespace]:
    inner = [
        Namespace(f"{package}.{name}", f"_{name}_", operand, f"{folder}/_{name}_operators.pyi")
        for name in ("contrib", "image", "linalg")
    ]
    return [Namespace(package, "", operand, f"{folder}/_operators.pyi"), *inner]


NAMESPACES = (
    *_namespaces("addback.ndarray", "NDArray", "ndarray"),
    *_namespaces("addback.symbol", "Symbol", "python/addback/symbol"),
)

# A star import leaves out names with a leading underscore.
_HEADER = """\
# Written by tools/generate from the operator definitions. Run `make generate` to update it.
# ruff: noqa
# fmt: off
import typing as _t

from numpy.typing import DTypeLike as _DTypeLike

from addback.core.requests import OpReq as _OpReq
from {home} import {operand} as _{operand}

class _Hints(_t.TypedDict, total=False):
    ctx_group: str
    lr_mult: float | str
    wd_mult: float | str
    __layout__: str
    __library__: str

class _AllHints(_Hints, total=False):
    workspace: int
    cudnn_off: bool
    cudnn_tune: str | None
"""
_GPU_HINTS = {"workspace", "cudnn_off", "cudnn_tune"}
_HOMES = {"NDArray": "addback.ndarray.array", "Symbol": "addback.executor.symbol.symbol"}
_OPTIONS = {
    "out": "_NDArray | _t.Sequence[_NDArray] | None",
    "req": "str | _OpReq | _t.Sequence[str | _OpReq] | None",
    "name": "str | None",
    "attr": "_t.Mapping[str, str] | None",
}
_WIDTH = 100


def stub(namespace: Namespace) -> str:
    module = importlib.import_module(namespace.module)
    parts = [_HEADER.format(home=_HOMES[namespace.operand], operand=namespace.operand)]
    for name in operator_names(namespace.prefix):
        function = getattr(module, name)
        if "__signature__" in vars(function):  # a hand-written function has none
            parts.append(_definition(function, REGISTRY[namespace.prefix + name], namespace))
    return "\n".join(parts)


def _definition(function: Callable[..., Any], cls: type[Op], namespace: Namespace) -> str:
    operand, items, is_keyword_only = f"_{namespace.operand}", [], False
    parameters = inspect.signature(function).parameters
    for name, parameter in parameters.items():
        if parameter.kind is parameter.VAR_POSITIONAL:
            items.append(f"*{name}: {operand} | _t.Sequence[{operand}]")
            is_keyword_only = True
        elif parameter.kind is not parameter.VAR_KEYWORD:
            if parameter.kind is parameter.KEYWORD_ONLY and not is_keyword_only:
                items.append("*")
                is_keyword_only = True
            items.append(f"{name}: {_typed_default(name, cls, operand)}")
    counts = [cls.variadic] if cls.variadic else []
    items += [f"{name}: _t.Any = ..." for name in (*counts, *cls.hints) if name not in parameters]
    is_open = cls.is_open or (cls.variadic and _overrides(cls, "input_names"))
    # A TypedDict may not repeat a parameter.
    hints = "_AllHints" if _GPU_HINTS.isdisjoint([*parameters, *cls.hints]) else "_Hints"
    items.append("**kwargs: _t.Any" if is_open else f"**hints: _t.Unpack[{hints}]")
    lines = [f"def {function.__name__}(", "   "]
    for item in items:
        if len(lines[-1]) + len(item) + 2 > _WIDTH and lines[-1].strip():
            lines.append("   ")
        lines[-1] += f" {item},"
    about = inspect.cleandoc(cls.__doc__ or "").replace("\\", "\\\\").replace('"', '\\"')
    body = textwrap.indent(f'"""{about}"""' if about else "...", "    ")
    return "\n".join([*lines, f") -> {_result(cls, operand)}:", body, ""])


def _typed_default(name: str, cls: type[Op], operand: str) -> str:
    field = cls.fields().get(name)
    if field is None:
        return f"{f'{operand} | None' if name in cls.inputs else _OPTIONS[name]} = None"
    # A required attribute follows inputs, which have defaults, so it must show one too.
    is_literal = field.default is not REQUIRED and _is_literal(field.default)
    return f"{_accepted(field.annotation)} = {repr(field.default) if is_literal else '...'}"


def _is_literal(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_literal, value))
    return isinstance(value, NoneType | int | str) or (
        isinstance(value, float) and bool(np.isfinite(value))
    )


def _accepted(annotation: Any) -> str:
    """The Python values that an attribute of this type is parsed from."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return " | ".join(map(_accepted, arguments))
    if origin is Literal:
        return f"_t.Literal[{', '.join(map(repr, arguments))}]"
    if origin is tuple:
        item = _accepted(arguments[0])
        return f"_t.Sequence[{item}] | {item.removesuffix(' | None')}"
    if origin is np.dtype:
        return "_DTypeLike"
    return "None" if annotation is NoneType else str(annotation.__name__)


def _result(cls: type[Op], operand: str) -> str:
    if operand == "_Symbol":
        return operand
    if cls.is_open:
        return "_t.Any"
    if not _overrides(cls, "output_names"):
        return operand if len(cls.outputs) == 1 else f"list[{operand}]"
    # The attributes decide. With Any, neither use needs a cast, and an array's methods complete.
    is_usually_one = all(field.default is not REQUIRED for field in cls.fields().values())
    return f"{operand} | _t.Any" if is_usually_one and not cls.variadic else "_t.Any"


def _overrides(cls: type[Op], method: str) -> bool:
    return inspect.getattr_static(cls, method) is not vars(Op)[method]
