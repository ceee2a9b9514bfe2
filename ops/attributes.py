"""Operator attributes, from Python values or from any spelling found in graph files."""

from __future__ import annotations

import re
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import as_dtype

Parser = Callable[[Any], Any]

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_UNREAD = (
    r"__\w+__|workspace|cudnn_off|cudnn_tune"
    r"|(\w+_)?(ctx_group|lr_mult|wd_mult|force_mirroring|mirror_stage)"
)


def is_unread(name: str) -> bool:
    """Whether this attribute is kept in graphs although no operator reads it."""
    return re.fullmatch(_UNREAD, name) is not None


def to_text(value: Any) -> str:
    """An attribute's value as graph files spell it."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, type | np.dtype):
        return np.dtype(value).name
    if isinstance(value, list | tuple):
        items = [to_text(item) for item in value]
        return f"({', '.join(items)}{',' if len(items) == 1 else ''})"
    return str(value)


def parser_for(annotation: Any) -> Parser:
    """The function that reads a value of this type, or raises ValueError or TypeError."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        (inner,) = (parser_for(a) for a in arguments if a is not NoneType)
        return lambda value: None if _is_none(value) else inner(value)
    if origin is Literal:
        return lambda value: _choice(value, arguments)
    if origin is tuple:
        item = parser_for(arguments[0])
        return lambda value: tuple(map(item, _items(value)))
    if origin is np.dtype:
        return _dtype
    scalars: dict[Any, Parser] = {bool: _boolean, int: _integer, float: float, str: str}
    return scalars[annotation]


def describe(annotation: Any) -> str:
    """A type in the words of error messages and docstrings."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return " or ".join(map(describe, arguments))
    if origin is Literal:
        return "one of " + ", ".join(map(repr, arguments))
    if origin is tuple:
        return f"tuple of {describe(arguments[0])}"
    return "None" if annotation is NoneType else str((origin or annotation).__name__)


def _is_none(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value.strip() == "None")


def _choice(value: Any, choices: tuple[Any, ...]) -> Any:
    if value not in choices:
        raise ValueError(value)
    return str(value)


def _dtype(value: Any) -> Any:
    try:
        return as_dtype(value)
    except MXNetError as error:
        raise ValueError(value) from error


def _boolean(value: Any) -> bool:
    text = str(value).strip().lower()
    if text not in _BOOLEANS:
        raise ValueError(value)
    return _BOOLEANS[text]


def _integer(value: Any) -> int:
    if isinstance(value, str):
        text = value.strip().removesuffix("L")
        value = int(text) if text.lstrip("+-").isdigit() else float(text)
    if int(value) != value or abs(value) >= 2**63:
        raise ValueError(value)
    return int(value)


def _items(value: Any) -> list[Any]:
    if isinstance(value, str):
        text = "" if _is_none(value) else value.strip()
        if text[:1] + text[-1:] in ("()", "[]"):
            text = text[1:-1].strip()
        return list(text.removesuffix(",").split(",")) if text else []
    return list(value) if np.iterable(value) else [value]
