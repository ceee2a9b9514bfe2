"""Power, modulo, maximum, minimum and hypotenuse."""

from __future__ import annotations

from typing import Any

import numpy as np

from addback.core.types import Array
from addback.ops.definitions.elementwise.binary import BinaryOp, Broadcast, Elementwise, WithScalar
from addback.ops.definitions.elementwise.unary import as_float
from addback.ops.definitions.shared.booleans import as_number
from addback.ops.definitions.shared.broadcasting import sum_to_shape
from addback.ops.registry import register


def _power(base: Any, exponent: Any) -> Any:
    if base.dtype.kind == "f":
        return np.power(base, exponent)
    # NumPy refuses negative integer exponents. They truncate to 0 unless the base is 1 or -1.
    inverse = np.where(np.abs(base) == 1, np.power(base, exponent & 1), 0)
    return np.where(exponent < 0, inverse, np.power(base, np.maximum(exponent, 0)))


class _WithSlopes(BinaryOp):
    """A function, with its derivatives by the left and by the right operand."""

    def slope(self, side: int, lhs: Any, rhs: Any) -> Any:
        raise NotImplementedError


class _Power(_WithSlopes):
    function = _power

    def slope(self, side: int, lhs: Any, rhs: Any) -> Any:
        # The masks keep 0 * inf out of x ** 0 and 0 ** x, which are constant.
        if side == 0:
            return np.where(rhs == 0, 0, rhs * _power(lhs, rhs - 1))
        return np.where((lhs == 0) & (rhs > 0), 0, _power(lhs, rhs) * np.log(lhs))


def _modulo(lhs: Any, rhs: Any) -> Any:
    return np.where(rhs == 0, 0, np.mod(lhs, rhs))


class _Modulo(_WithSlopes):
    function = _modulo

    def slope(self, side: int, lhs: Any, rhs: Any) -> Any:
        return np.where(rhs == 0, 0, -(lhs // rhs)) if side else 1


class _Maximum(_WithSlopes):
    function = np.maximum

    def slope(self, side: int, lhs: Any, rhs: Any) -> Any:
        return lhs < rhs if side else lhs >= rhs


class _Minimum(_WithSlopes):
    function = np.minimum

    def slope(self, side: int, lhs: Any, rhs: Any) -> Any:
        return lhs > rhs if side else lhs <= rhs


def _hypot(lhs: Any, rhs: Any) -> Any:
    return np.hypot(as_float(lhs), as_float(rhs))


class _Hypot(_WithSlopes):
    function = _hypot

    def slope(self, side: int, lhs: Any, rhs: Any) -> Any:
        length = _hypot(lhs, rhs)
        return np.where(length == 0, 0, (rhs if side else lhs) / length)


class _OfArrays(_WithSlopes):
    def backward(self, grad: Array, lhs: Array, rhs: Array, needed: tuple[bool, ...]) -> Any:
        lhs, rhs = as_number(lhs), as_number(rhs)
        return [
            sum_to_shape(grad * self.slope(side, lhs, rhs), x.shape)
            if needed[side]
            else np.zeros_like(x)
            for side, x in enumerate((lhs, rhs))
        ]


class _OfScalar(_WithSlopes, WithScalar):
    def backward(self, grad: Array, data: Array) -> Any:
        array, scalar = self.operands(data)
        if self.scalar_first:
            return grad * self.slope(1, scalar, array)
        return grad * self.slope(0, array, scalar)


@register("_power", "_Power")
class Power(_Power, _OfArrays, Elementwise):
    """y = lhs ** rhs."""


@register("broadcast_power")
class BroadcastPower(_Power, _OfArrays, Broadcast):
    """y = lhs ** rhs, with broadcasting."""


@register("_power_scalar", "_PowerScalar")
class PowerScalar(_Power, _OfScalar):
    """y = x ** scalar."""


@register("_rpower_scalar", "_RPowerScalar")
class RPowerScalar(_Power, _OfScalar):
    """y = scalar ** x."""

    scalar_first = True


@register("_mod", "_Mod")
class Modulo(_Modulo, _OfArrays, Elementwise):
    """y = lhs % rhs. It has the divisor's sign, and is 0 where that is 0."""


@register("broadcast_mod")
class BroadcastModulo(_Modulo, _OfArrays, Broadcast):
    """y = lhs % rhs, with broadcasting. It has the divisor's sign, and is 0 where that is 0."""


@register("_mod_scalar", "_ModScalar")
class ModuloScalar(_Modulo, _OfScalar):
    """y = x % scalar. It has the divisor's sign, and is 0 where that is 0."""


@register("_rmod_scalar", "_RModScalar")
class RModuloScalar(_Modulo, _OfScalar):
    """y = scalar % x. It has the divisor's sign, and is 0 where that is 0."""

    scalar_first = True


@register("_maximum", "_Maximum")
class Maximum(_Maximum, _OfArrays, Elementwise):
    """y = max(lhs, rhs). NaN is passed on."""


@register("broadcast_maximum")
class BroadcastMaximum(_Maximum, _OfArrays, Broadcast):
    """y = max(lhs, rhs), with broadcasting. NaN is passed on."""


@register("_maximum_scalar", "_MaximumScalar")
class MaximumScalar(_Maximum, _OfScalar):
    """y = max(x, scalar). NaN is passed on."""


@register("_minimum", "_Minimum")
class Minimum(_Minimum, _OfArrays, Elementwise):
    """y = min(lhs, rhs). NaN is passed on."""


@register("broadcast_minimum")
class BroadcastMinimum(_Minimum, _OfArrays, Broadcast):
    """y = min(lhs, rhs), with broadcasting. NaN is passed on."""


@register("_minimum_scalar", "_MinimumScalar")
class MinimumScalar(_Minimum, _OfScalar):
    """y = min(x, scalar). NaN is passed on."""


@register("_hypot", "_Hypot")
class Hypot(_Hypot, _OfArrays, Elementwise):
    """y = sqrt(lhs ** 2 + rhs ** 2)."""


@register("broadcast_hypot")
class BroadcastHypot(_Hypot, _OfArrays, Broadcast):
    """y = sqrt(lhs ** 2 + rhs ** 2), with broadcasting."""


@register("_hypot_scalar", "_HypotScalar")
class HypotScalar(_Hypot, _OfScalar):
    """y = sqrt(x ** 2 + scalar ** 2)."""
