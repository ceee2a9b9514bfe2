"""The arrays that a custom operator writes its outputs and gradients to."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from addback.core.spec import Spec
from addback.core.types import Array, DType, Shape
from addback.ndarray.array import NDArray
from addback.ndarray.kinds import in_mode

Contents = Callable[[Shape, DType], Array]

_contents: ContextVar[Contents | None] = ContextVar("contents", default=None)


def destination(spec: Spec) -> NDArray:
    """Zeros, except within `destinations_holding`."""
    if contents := _contents.get():
        return in_mode(NDArray._copy_of(contents(spec.shape, spec.dtype)))
    return in_mode(NDArray._zeros(spec))


@contextmanager
def destinations_holding(contents: Contents) -> Iterator[None]:
    """For checks: a result that changes with the start was not wholly overwritten."""
    token = _contents.set(contents)
    try:
        yield
    finally:
        _contents.reset(token)
