"""`MXNetError`, which addback raises for bad input, and its kinds."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any


class MXNetError(RuntimeError):
    """Bad input, a damaged file, or a request that addback refuses."""

    __module__ = "addback"


# Programs written for MXNet catch these by their built-in class.


class BadIndex(MXNetError, IndexError):
    """An index that does not fit the array."""


class BadType(MXNetError, TypeError):
    """An operand of a type that is not taken."""


class BadValue(MXNetError, ValueError):
    """An operand of the right type, whose shape or contents do not fit."""


class BadAssumption(MXNetError, AssertionError):
    """Bad input that MXNet refuses with an `assert`."""


class BadValueOrAssumption(BadValue, AssertionError):
    """For a mistake that MXNet reports as a `ValueError` in one place, and asserts in another."""


class UnsupportedValue(BadValue, NotImplementedError):
    """A value that NumPy takes, and neither MXNet nor addback does."""


class _DenseArraysOnly(MXNetError):
    _lacking: str

    def __init__(self, function: Callable[..., Any], alias: str | None, *args: Any) -> None:
        super().__init__(function, alias, *args)
        self.function, self.alias = function.__name__, alias

    def __str__(self) -> str:
        name = f"{self.function} ({self.alias})" if self.alias else self.function
        return f"{name} needs a dense NDArray, not {self._lacking}"


class NotImplementedForSymbol(_DenseArraysOnly):
    """`function`, also written as the operator `alias`, cannot take a symbol."""

    _lacking = "a Symbol"


class NotSupportedForSparseNDArray(_DenseArraysOnly):
    """`function`, also written as the operator `alias`, cannot take a sparse array."""

    _lacking = "a sparse one"


class BadKey(MXNetError, KeyError):
    """A name that is not there."""

    __str__ = MXNetError.__str__  # a KeyError would put the message in quotes


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in tuple(choices):
        raise BadValue(f"{name} is {value!r}, expected one of {', '.join(map(repr, choices))}")


def culprit(operator: str, node: str) -> str:
    """How errors name a use of an operator."""
    return f"{operator} {node!r}" if node else operator


class blame:  # a class, since a generator would cost small calls three times as much
    """Put `culprit` (an operator, node or file) in front of errors raised inside."""

    __slots__ = ("_culprit",)

    def __init__(self, culprit: str) -> None:
        self._culprit = culprit

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, MXNetError):
            error.args = (f"{self._culprit}: {error}",)
        elif isinstance(error, MemoryError):
            raise OutOfMemory(f"{self._culprit}: {out_of_memory(error)}") from None


class OutOfMemory(MXNetError, MemoryError):
    """An allocation failed."""


def out_of_memory(error: MemoryError) -> OutOfMemory:
    """What to raise when an allocation of Python's or NumPy's has failed."""
    if isinstance(error, OutOfMemory):
        return error
    return OutOfMemory(f"out of memory: {error}" if str(error) else "out of memory")


def naming(culprit: str, error: OutOfMemory) -> OutOfMemory:
    """`error`, with `culprit` in front unless a step has put it there."""
    return error if str(error).startswith(culprit) else OutOfMemory(f"{culprit}: {error}")
