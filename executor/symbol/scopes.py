"""The scopes, each thread's own, that give new symbols their names and attributes."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from typing import Self

from addback.core.errors import BadType, BadValue


class NameManager:
    """Names the symbols made inside `with NameManager():`, counting from 0 for each operator."""

    def __init__(self) -> None:
        self._counter: dict[str, int] = {}

    def get(self, name: str | None, hint: str) -> str:
        """`name` if there is one, or else `hint` with the next number."""
        if name:
            return name
        number = self._counter.get(hint, 0)
        self._counter[hint] = number + 1
        return f"{hint}{number}"

    def __enter__(self) -> Self:
        _open.managers.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _open.managers.pop()


class Prefix(NameManager):
    """Puts `prefix` before the name, given or automatic, of each operator made inside."""

    def __init__(self, prefix: str) -> None:
        super().__init__()
        self._prefix = prefix

    def get(self, name: str | None, hint: str) -> str:
        return self._prefix + super().get(name, hint)


class AttrScope:
    """Gives its attributes to the symbols made inside `with AttrScope(lr_mult="0.1"):`.

    An inner scope wins over an outer one, and a symbol's own `attr` wins over both.
    """

    def __init__(self, **kwargs: str) -> None:
        self._attrs = checked_attributes(kwargs)

    def get(self, attr: Mapping[str, str] | None) -> dict[str, str]:
        """This scope's attributes, overridden by `attr`."""
        return self._attrs | checked_attributes(attr or {})

    def __enter__(self) -> Self:
        _open.attributes.append(scoped_attributes(self._attrs))
        return self

    def __exit__(self, *exception: object) -> None:
        _open.attributes.pop()


class _OpenScopes(threading.local):
    def __init__(self) -> None:
        self.managers = [NameManager()]
        self.attributes: list[dict[str, str]] = [{}]


_open = _OpenScopes()


def scoped_name(name: str | None, hint: str) -> str:
    if name is not None and not isinstance(name, str):
        raise BadType(f"name is {name!r}, expected a string")
    return _open.managers[-1].get(name, hint)


def scoped_attributes(attr: Mapping[str, str] | None) -> dict[str, str]:
    return _open.attributes[-1] | checked_attributes(attr or {})


def checked_attributes(attrs: Mapping[str, str]) -> dict[str, str]:
    for name, value in attrs.items():
        if not isinstance(name, str) or not isinstance(value, str):
            raise BadValue(f"attribute {name!r} is {value!r}; names and values must be strings")
    return dict(attrs)
