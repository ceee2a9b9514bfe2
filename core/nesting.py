"""Nested lists of arrays or symbols, taken apart and put together again."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

from addback.core.errors import BadValueOrAssumption

# As in MXNet: 0 is one item, n a symbol with n outputs, -1 None, and a list has its items' forms.
Form: TypeAlias = "int | list[Form]"
ABSENT = -1


def flatten(nested: Any, kind: Any, what: str) -> tuple[list[Any], Form]:
    """The items of type `kind`, with None where that stood, and the form that `regroup` needs."""
    if isinstance(nested, kind):
        count = len(getattr(nested, "__dict__", {}).get("_heads", ()))
        return (list(nested), count) if count > 1 else ([nested], 0)
    if nested is None:
        return [None], ABSENT
    if not isinstance(nested, list | tuple):
        raise BadValueOrAssumption(
            f"{what} must be arrays or symbols, alone or in nested lists; "
            f"got a {type(nested).__name__}"
        )
    parts = [flatten(item, kind, what) for item in nested]
    return [item for items, _ in parts for item in items], [form for _, form in parts]


def regroup(items: Iterable[Any], form: Form) -> Any:
    """The inverse of `flatten`, with lists for tuples and for symbols of several outputs."""
    rest: Iterator[Any] = iter(items)
    if isinstance(form, list):
        return [regroup(rest, part) for part in form]
    return [next(rest) for _ in range(form)] if form > 0 else next(rest)
