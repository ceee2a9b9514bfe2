"""Python's arithmetic and comparison operators on arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from addback.core.errors import BadType, BadValue
from addback.core.settings import current
from addback.ndarray.autograd.recording import run_recorded
from addback.ndarray.autograd.tape import state
from addback.ndarray.handle import Handle
from addback.ndarray.invoke import call
from addback.ops.lowering.cache import run, shortcut
from addback.ops.python_operators import ARITHMETIC, SCALAR_TYPES, Binary
from addback.ops.registry import find

Method = Callable[[Any, Any], Any]
H = TypeVar("H", bound=Handle)

EXACT = 2.0**53  # an operator's scalar is a double, which from here on skips integers


def is_wide(number: Any, partner: Handle) -> bool:
    """Whether `number` is an integer that a double would round but `partner`'s dtype holds."""
    dtype = partner._spec.dtype
    if not isinstance(number, int | np.integer) or dtype.kind not in "iu":
        return False
    if int(number) == float(number):
        return False
    is_held = np.iinfo(dtype).min <= int(number) <= np.iinfo(dtype).max
    if not is_held and float(number) == np.iinfo(dtype).min:
        raise BadValue(f"scalar {number} cannot be combined with dtype {dtype}")
    return is_held


def as_array(number: Any, partner: H) -> H:
    return partner._copy_of(np.full((1,) * len(partner.shape), number, partner._spec.dtype))


# These methods are the hottest path of imperative code. Each is a single frame around a
# shortcut or `run`, with its operators built once.


def binary_method(names: Binary) -> Method:
    with_array, with_scalar = find(names.broadcast)(), find(names.scalar)(scalar=0.0)
    quickly = shortcut(with_array, with_scalar)

    def method(self: Handle, other: Any) -> Any:
        if not state.recording and (result := quickly(current.settings, self, other)) is not None:
            return result
        apply = run_recorded if state.recording else run
        if isinstance(other, Handle):
            return apply(type(self), with_array, (self, other))[0]
        if isinstance(other, SCALAR_TYPES):
            if abs(scalar := float(other)) >= EXACT and is_wide(other, self):
                return method(self, as_array(other, self))
            return apply(type(self), with_scalar, (self,), (), None, (scalar,))[0]
        return decline(other)

    return method


def _reflected_method(names: Binary) -> Method:
    with_array, with_scalar = find(names.broadcast)(), find(names.reflected)(scalar=0.0)
    quickly = shortcut(with_array, with_scalar)

    def method(self: Handle, other: Any) -> Any:
        is_quick = type(other) in (int, float) and not state.recording
        if is_quick and (result := quickly(current.settings, self, other)) is not None:
            return result
        apply = run_recorded if state.recording else run
        if isinstance(other, SCALAR_TYPES):
            if abs(scalar := float(other)) >= EXACT and is_wide(other, self):
                return apply(type(self), with_array, (as_array(other, self), self))[0]
            return apply(type(self), with_scalar, (self,), (), None, (scalar,))[0]
        return decline(other)

    return method


def _inplace_method(names: Binary) -> Method:
    with_array, with_scalar = find(names.broadcast)(), find(names.scalar)(scalar=0.0)
    quickly = shortcut(with_array, with_scalar, in_place=True)

    def method(self: Handle, other: Any) -> Any:
        if not state.recording and (result := quickly(current.settings, self, other)) is not None:
            return result
        apply = run_recorded if state.recording else run
        if isinstance(other, Handle):
            apply(type(self), with_array, (self, other), (self,))
        elif isinstance(other, SCALAR_TYPES):
            if abs(scalar := float(other)) >= EXACT and is_wide(other, self):
                return method(self, as_array(other, self))
            apply(type(self), with_scalar, (self,), (self,), None, (scalar,))
        else:
            return decline(other)
        return self

    return method


def arithmetic_methods(name: str) -> tuple[Method, Method, Method]:
    names = ARITHMETIC[name]
    return binary_method(names), _reflected_method(names), _inplace_method(names)


def decline(other: Any) -> Any:
    # Left to Python, NumPy would compute the result off the tape, and `x == [1]` would be False.
    if isinstance(other, np.ndarray | list | tuple):
        raise BadType(
            f"an operand is a {type(other).__name__}, expected an NDArray or a number; "
            "convert it with mx.nd.array"
        )
    return NotImplemented


def matrix_product(left: Handle, right: Any) -> Any:
    if not isinstance(right, Handle):
        return decline(right)
    left_rank, right_rank = len(left.shape), len(right.shape)
    if left_rank >= 1 and right_rank in (1, 2):
        return call(type(left), "dot", left, right)
    if left_rank == right_rank > 2:
        return call(type(left), "batch_dot", left, right)
    raise BadValue(
        f"@ takes a vector or matrix on the right, or two stacks of matrices of one rank; "
        f"got shapes {left.shape} and {right.shape}"
    )
