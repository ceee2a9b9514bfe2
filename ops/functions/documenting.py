"""What `help` and `inspect.signature` show of an operator's function."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from addback.ops.attributes import describe
from addback.ops.operator import REQUIRED, Op


def document(
    function: Callable[..., Any], name: str, cls: type[Op], keywords: Sequence[str]
) -> None:
    """Give a generated function its operator's name, signature and docstring."""
    P = inspect.Parameter
    fields = {n: field for n, field in cls.fields().items() if n != cls.variadic}
    takes_many = bool(cls.variadic) or cls.is_open
    if takes_many:
        parameters = [P("data", P.VAR_POSITIONAL)]
    else:
        parameters = [P(n, P.POSITIONAL_OR_KEYWORD, default=None) for n in cls.inputs]
    kind = P.KEYWORD_ONLY if takes_many else P.POSITIONAL_OR_KEYWORD
    lines = []
    for attribute, field in fields.items():
        required = field.default is REQUIRED
        parameters.append(P(attribute, kind, default=None if required else field.default))
        default = "required" if required else f"default {field.default!r}"
        lines.append(f"{attribute} : {describe(field.annotation)}, {default}")
    parameters += [P(keyword, P.KEYWORD_ONLY, default=None) for keyword in keywords]
    if cls.is_open:
        parameters.append(P("kwargs", P.VAR_KEYWORD))
    table = "\n\nAttributes\n----------\n" + "\n".join(lines) if lines else ""
    function.__name__ = function.__qualname__ = name
    function.__doc__ = inspect.cleandoc(cls.__doc__ or "") + table
    function.__dict__["__signature__"] = inspect.Signature(parameters)
