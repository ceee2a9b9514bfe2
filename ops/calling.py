"""The calling convention that `mx.nd.X` and `mx.sym.X` share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import NoneType
from typing import Any, TypeVar, get_args

from addback.core.errors import MXNetError, blame
from addback.ops.operator import Op

T = TypeVar("T")


def split_arguments(
    cls: type[Op], kind: type[T], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> tuple[Op, list[T | None], dict[str, Any]]:
    """The operator, its inputs (None where left out) and the attributes that were given.

    Inputs are the arguments of type `kind`. Positional attributes follow the positional inputs.
    """
    with blame(cls.name):
        takes_many = bool(cls.variadic) or cls.is_open
        if takes_many and len(args) == 1 and isinstance(args[0], list | tuple):
            args = args[0]
        count = len(args) if takes_many else min(len(args), len(cls.inputs))
        given = [value for value in args[:count] if value is not None]
        if stray := [value for value in given if not isinstance(value, kind)]:
            raise MXNetError(f"an input is a {type(stray[0]).__name__}, expected {kind.__name__}")
        named = {name: value for name, value in kwargs.items() if isinstance(value, kind)}
        attributes = {name: value for name, value in kwargs.items() if name not in named}
        if len(args) - count > len(cls.fields()):
            raise MXNetError(f"got {len(args)} positional arguments, which is too many")
        for name, value in zip(cls.fields(), args[count:]):
            if isinstance(value, kind):
                raise MXNetError(f"takes at most {count} inputs ({', '.join(cls.inputs)})")
            if name in attributes:
                raise MXNetError(f"{name} is given twice")
            attributes[name] = value
        if cls.is_open:
            attributes = {name: str(value) for name, value in attributes.items()}
        attributes = {n: v for n, v in attributes.items() if v is not None or _means_none(cls, n)}
        if cls.variadic:
            attributes.setdefault(cls.variadic, cls.count_for(len(given) + len(named)))
        op = cls.parse(attributes)
        names = op.input_names()
        # None holds its position, unless it stands for an input that these attributes leave out.
        positional = [
            value
            for i, value in enumerate(args[:count])
            if value is not None or cls.is_open or (not takes_many and cls.inputs[i] in names)
        ]
        if len(positional) > len(names):
            raise MXNetError(
                f"takes {len(names)} inputs ({', '.join(names)}), got {len(positional)}"
            )
        inputs: list[T | None] = positional + [None] * (len(names) - len(positional))
        for name, value in named.items():
            if name not in names or inputs[names.index(name)] is not None:
                raise MXNetError(f"unexpected input {name!r}; its inputs are: {', '.join(names)}")
            inputs[names.index(name)] = value
    return op, inputs, attributes


def _means_none(cls: type[Op], name: str) -> bool:
    """Whether None is a value of its own for this attribute, and not a way to leave it out."""
    field = cls.fields().get(name)
    return bool(field and field.default is not None and NoneType in get_args(field.annotation))
