"""Classes by name, behind `register` and `create` of optimizers, initializers and metrics."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from addback.core.errors import BadType, BadValue

T = TypeVar("T")
C = TypeVar("C", bound=type)

CLASSES: dict[type, dict[str, Any]] = {}  # by their base class, which `mx.registry` is given


class ClassRegistry(Generic[T]):
    def __init__(self, base: type[T], noun: str) -> None:
        self.base, self.noun = base, noun
        self.classes: dict[str, type[T]] = CLASSES.setdefault(base, {})

    def register(self, klass: C, name: str | None = None) -> C:
        """Let `create` find a class by `name`, or by its own. Case does not matter."""
        given: Any = klass
        if not (isinstance(given, type) and issubclass(given, self.base)):
            raise BadType(f"cannot register {klass!r}: expected a subclass of {self.base.__name__}")
        self.classes[(name or klass.__name__).lower()] = given
        return klass

    def alias(self, *aliases: str) -> Callable[[C], C]:
        """A class decorator that registers further names."""

        def decorate(klass: C) -> C:
            for name in aliases:
                self.register(klass, name)
            return klass

        return decorate

    def create(self, /, *args: Any, **kwargs: Any) -> T:
        """An instance, from a registered name followed by the arguments of its class.

        In place of the name, it takes an instance, a dict of keywords that includes the name, or
        JSON text of such a dict or of `[name, keywords]`.
        """
        wanted, args = (args[0], args[1:]) if args else (kwargs.pop(self.noun, None), ())
        if isinstance(wanted, str) and wanted.startswith(("[", "{")):
            wanted = self._parse(wanted)
        if isinstance(wanted, dict):
            kwargs = wanted | kwargs
            wanted = kwargs.pop(self.noun, None)
        if isinstance(wanted, self.base):
            if args or kwargs:
                raise BadValue(f"this {self.noun} is already built, so it takes no arguments")
            return wanted
        if not isinstance(wanted, str) or wanted.lower() not in self.classes:
            known = ", ".join(sorted(self.classes))
            raise BadValue(f"unknown {self.noun} {wanted!r}; those registered are: {known}")
        klass = self.classes[wanted.lower()]
        try:
            inspect.signature(klass).bind(*args, **kwargs)
        except TypeError as error:
            raise BadType(f"{self.noun} {wanted!r}: {error}") from None
        return klass(*args, **kwargs)

    def _parse(self, text: str) -> dict[str, Any]:
        try:
            parsed = json.loads(text)
        except (ValueError, RecursionError):
            parsed = None
        match parsed:
            case [str(name), dict(keywords)]:
                return {**keywords, self.noun: name}
            case dict():
                return parsed
        raise BadValue(f'{self.noun} is {text[:200]!r}, expected JSON like ["name", {{"key": 1}}]')
