"""Operators that differ from their siblings in a few values alone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from addback.ops.operator import Op
from addback.ops.registry import register


def define(names: Sequence[str], doc: str, *bases: type[Op], **members: Any) -> None:
    """Register a new subclass of `bases`, under a name and its aliases.

    The class cannot be imported. An operator that a kernel or a pass names needs a class statement.
    """
    title = "".join(word.capitalize() for word in names[0].split("_"))
    body = {"__doc__": doc, "__module__": bases[0].__module__, **members}
    register(*names)(type(title, bases, body))
