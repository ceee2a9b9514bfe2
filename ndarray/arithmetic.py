"""Python's arithmetic and comparison operators on arrays."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np

from addback.core.errors import BadType, BadValue
from addback.ndarray.handle import Handle
from addback.ndarray.invoke import call, invoke
from addback.ops.python_operators import ARITHMETIC, COMPARISONS, SCALAR_TYPES, Binary
from addback.ops.registry import find

Method = Callable[[Any, Any], Any]
H = TypeVar("H", bound=Handle)

EXACT = 2.0**53  # an operator's scalar is a double, which from here on skips integers


def is_wide(number: Any, partner: Handle) -> bool:
    """Whether `number` is an integer that a double would round but `partner`'s dtype holds."""
    dtype = partner._spec.dtype
    if not isinstance(number, int | np.integer) or dtype.kind not in "iu":
        return False
    return (
        int(number) != float(number) and np.iinfo(dtype).min <= int(number) <= np.iinfo(dtype).max
    )


def as_array(number: Any, partner: H) -> H:
    return partner._copy_of(np.full((1,) * len(partner.shape), number, partner._spec.dtype))


# These methods are the hottest path of imperative code. Each is a single frame around `invoke`,
# with its operators built once.


def _method(names: Binary) -> Method:
    with_array, with_scalar = find(names.broadcast)(), find(names.scalar)(scalar=0.0)

    def method(self: Handle, other: Any) -> Any:
        if isinstance(other, Handle):
            return invoke(type(self), with_array, (self, other))[0]
        if isinstance(other, SCALAR_TYPES):
            if abs(scalar := float(other)) >= EXACT and is_wide(other, self):
                return method(self, as_array(other, self))
            return invoke(type(self), with_scalar, (self,), None, None, (scalar,))[0]
        return _decline(other)

    return method


def _reflected_method(names: Binary) -> Method:
    with_array, with_scalar = find(names.broadcast)(), find(names.reflected)(scalar=0.0)

    def method(self: Handle, other: Any) -> Any:
        if isinstance(other, SCALAR_TYPES):
            if abs(scalar := float(other)) >= EXACT and is_wide(other, self):
                return invoke(type(self), with_array, (as_array(other, self), self))[0]
            return invoke(type(self), with_scalar, (self,), None, None, (scalar,))[0]
        return _decline(other)

    return method


def _inplace_method(names: Binary) -> Method:
    with_array, with_scalar = find(names.broadcast)(), find(names.scalar)(scalar=0.0)

    def method(self: Handle, other: Any) -> Any:
        if isinstance(other, Handle):
            invoke(type(self), with_array, (self, other), (self,))
        elif isinstance(other, SCALAR_TYPES):
            if abs(scalar := float(other)) >= EXACT and is_wide(other, self):
                return method(self, as_array(other, self))
            invoke(type(self), with_scalar, (self,), (self,), None, (scalar,))
        else:
            return _decline(other)
        return self

    return method


def _methods(name: str) -> tuple[Method, Method, Method]:
    names = ARITHMETIC[name]
    return _method(names), _reflected_method(names), _inplace_method(names)


def _decline(other: Any) -> Any:
    # Left to Python, NumPy would compute the result off the tape, and `x == [1]` would be False.
    if isinstance(other, np.ndarray | list | tuple):
        raise BadType(
            f"an operand is a {type(other).__name__}, expected an NDArray or a number; "
            "convert it with mx.nd.array"
        )
    return NotImplemented


class Arithmetic(Handle):
    """Operands broadcast. Comparisons give 0 or 1 in the operands' dtype."""

    __array_priority__ = 1000.0  # makes `np.float32(2) * x` call `__rmul__`

    __add__, __radd__, __iadd__ = _methods("add")
    __sub__, __rsub__, __isub__ = _methods("sub")
    __mul__, __rmul__, __imul__ = _methods("mul")
    __truediv__, __rtruediv__, __itruediv__ = _methods("truediv")
    __mod__, __rmod__, __imod__ = _methods("mod")
    # `x **= 2` rebinds x, as in MXNet: it leaves views alone and is legal while recording.
    __pow__, __rpow__ = _methods("pow")[:2]

    __eq__ = _method(COMPARISONS["eq"])
    __ne__ = _method(COMPARISONS["ne"])
    __gt__ = _method(COMPARISONS["gt"])
    __ge__ = _method(COMPARISONS["ge"])
    __lt__ = _method(COMPARISONS["lt"])
    __le__ = _method(COMPARISONS["le"])
    __hash__ = object.__hash__

    def __neg__(self) -> Self:
        return invoke(type(self), _NEGATIVE, (self,))[0]

    def __pos__(self) -> Self:
        return self

    def __abs__(self) -> Self:
        return invoke(type(self), _ABS, (self,))[0]

    def __matmul__(self, other: Any) -> Any:
        if not isinstance(other, Handle):
            return _decline(other)
        left, right = len(self.shape), len(other.shape)
        if left >= 1 and right in (1, 2):
            return call(type(self), "dot", self, other)
        if left == right > 2:
            return call(type(self), "batch_dot", self, other)
        raise BadValue(
            f"@ takes a vector or matrix on the right, or two stacks of matrices of one rank; "
            f"got shapes {self.shape} and {other.shape}"
        )

    def __rmatmul__(self, other: Any) -> Any:
        return _decline(other)


_NEGATIVE, _ABS = find("negative")(), find("abs")()
