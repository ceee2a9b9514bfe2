"""`mx.registry`: `register`, `alias` and `create` functions for a base class of your own."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from addback._support.class_registry import CLASSES, ClassRegistry
from addback.core.missing import explain_missing

__all__ = ["get_alias_func", "get_create_func", "get_register_func", "get_registry"]


def get_registry(base_class: type) -> dict[str, type]:
    """A copy of the table of registered subclasses, by their names in lower case."""
    return dict(CLASSES.get(base_class, {}))


def get_register_func(base_class: type, nickname: str) -> Callable[..., Any]:
    """A class decorator that registers a subclass. Errors call it a `nickname`."""
    return ClassRegistry[Any](base_class, nickname).register


def get_alias_func(base_class: type, nickname: str) -> Callable[..., Any]:
    """A function that takes further names, and gives a class decorator that registers them."""
    return ClassRegistry[Any](base_class, nickname).alias


def get_create_func(base_class: type, nickname: str) -> Callable[..., Any]:
    """A function that builds a registered subclass from its name and arguments."""
    return ClassRegistry[Any](base_class, nickname).create


explain_missing(globals())
