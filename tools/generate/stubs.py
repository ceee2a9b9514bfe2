"""Type stubs for the operator functions, which `mx.nd` and `mx.sym` make at run time.

Each namespace, such as `contrib`, has a stub and no source. The package's own functions are in
`_operators.pyi`, which it star-imports under TYPE_CHECKING, so that mypy still reads its source.
"""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Callable
from types import ModuleType, NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np

import addback as mx
from addback.ops.functions.namespaces import NAMESPACES, operator_names
from addback.ops.operator import REQUIRED, Op
from addback.ops.registry import REGISTRY

_PACKAGES = (
    ("ndarray", mx.nd, mx.nd.NDArray),
    ("python/addback/symbol", mx.sym, mx.sym.Symbol),
)

HEADER = """\
# Written by tools/generate from the operator definitions. Run `make generate` to update it.
# ruff: noqa
# fmt: off
import typing as _t
"""
# A star import leaves out names with a leading underscore.
_TYPES = """\
from numpy.typing import DTypeLike as _DTypeLike

from addback.core.context import Context as _Context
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
_OTHER_NAMES = "def __getattr__(name: str) -> _t.Any: ...\n"
_OPTIONS = {
    "out": "_NDArray | _t.Sequence[_NDArray] | None",
    "req": "str | _OpReq | _t.Sequence[str | _OpReq] | None",
    "name": "str | None",
    "attr": "_t.Mapping[str, str] | None",
}
_WIDTH = 100


def stubs() -> dict[str, str]:
    """The text of each stub, by its path in the repository."""
    texts = {}
    for folder, package, operand in _PACKAGES:
        types = _TYPES.format(home=operand.__module__, operand=operand.__name__)
        imports = "".join(f"from {package.__name__} import {n} as {n}\n" for n in NAMESPACES)
        # mypy reads the package's hand-written functions in its source.
        names = [name for name in operator_names() if not _is_annotated(getattr(package, name))]
        definitions = _definitions(package, names, "", operand)
        texts[f"{folder}/_operators.pyi"] = "\n".join([HEADER, imports, types, *definitions])
        for name, prefix in NAMESPACES.items():
            module = getattr(package, name)
            definitions = _definitions(module, getattr(module, "__all__", []), prefix, operand)
            parts = [types, *definitions] if definitions else []
            texts[f"{folder}/{name}.pyi"] = "\n".join([HEADER, *parts, _OTHER_NAMES])
    return texts


def _is_annotated(function: Callable[..., Any]) -> bool:
    """Whether it is written by hand. The function of an operator has no annotations."""
    return inspect.signature(function).return_annotation is not inspect.Signature.empty


def _definitions(module: ModuleType, names: list[str], prefix: str, operand: type) -> list[str]:
    return [
        _from_annotations(function)
        if _is_annotated(function := getattr(module, name))
        else _from_operator(function, REGISTRY[prefix + name], f"_{operand.__name__}")
        for name in names
    ]


def _from_annotations(function: Callable[..., Any]) -> str:
    def spelled(annotation: str) -> str:
        return re.sub(r"\b(?=Context|NDArray|Symbol)", "_", annotation).replace("Any", "_t.Any")

    signature = inspect.signature(function)
    # A parameter prints its annotation in quotes, since that is text.
    items = [
        str(parameter).replace(repr(parameter.annotation), spelled(parameter.annotation))
        for parameter in signature.parameters.values()
    ]
    return _definition(
        function.__name__, items, spelled(signature.return_annotation), function.__doc__
    )


def _from_operator(function: Callable[..., Any], cls: type[Op], operand: str) -> str:
    items, is_keyword_only = [], False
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
    return _definition(function.__name__, items, _result(cls, operand), cls.__doc__)


def _definition(name: str, items: list[str], result: str, doc: str | None) -> str:
    lines = [f"def {name}(", "   "]
    for item in items:
        if len(lines[-1]) + len(item) + 2 > _WIDTH and lines[-1].strip():
            lines.append("   ")
        lines[-1] += f" {item},"
    about = inspect.cleandoc(doc or "").replace("\\", "\\\\").replace('"', '\\"')
    body = textwrap.indent(f'"""{about}"""' if about else "...", "    ")
    return "\n".join([*lines, f") -> {result}:", body, ""])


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
