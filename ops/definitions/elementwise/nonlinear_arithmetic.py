"""Power, modulo, maximum, minimum and hypotenuse."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from addback.core.types import Array
from addback.ops import formula as f
from addback.ops.definitions.elementwise.binary import Broadcast, Elementwise, Forms, WithScalar
from addback.ops.definitions.elementwise.unary import as_float
from addback.ops.definitions.shared.booleans import as_number
from addback.ops.definitions.shared.broadcasting import sum_to_shape

# A function's derivative by its left operand (side 0) or its right one (side 1), at (lhs, rhs).
Slope = Callable[[int, Any, Any], Any]
SlopeTerm = Callable[[int, f.Term, f.Term], f.Term]


class _Elementwise(Elementwise):
    slope: ClassVar[Slope]
    slope_term: ClassVar[SlopeTerm]

    @property
    def keeps_zero(self) -> bool:  # type: ignore[override]
        return self.name in ("_maximum", "_minimum", "_hypot")

    def backward(self, grad: Array, lhs: Array, rhs: Array, needed: tuple[bool, ...]) -> Any:
        lhs, rhs = as_number(lhs), as_number(rhs)
        return [
            sum_to_shape(grad * type(self).slope(side, lhs, rhs), x.shape)
            if needed[side]
            else np.zeros_like(x)
            for side, x in enumerate((lhs, rhs))
        ]

    def backward_formula(self, grad: f.Term, lhs: f.Term, rhs: f.Term) -> list[f.Term]:
        return [grad * type(self).slope_term(side, lhs, rhs) for side in (0, 1)]


class _Broadcast(_Elementwise, Broadcast):
    pass


class _WithScalar(WithScalar):
    slope: ClassVar[Slope]
    slope_term: ClassVar[SlopeTerm]

    def backward(self, grad: Array, data: Array) -> Any:
        array, scalar = self.operands(data)
        if self.scalar_first:
            return grad * type(self).slope(1, scalar, array)
        return grad * type(self).slope(0, array, scalar)

    def backward_formula(self, grad: f.Term, data: f.Term) -> f.Term:
        return grad * type(self).slope_term(self.scalar_first, *self.terms(data))


def _power(base: Any, exponent: Any) -> Any:
    if base.dtype.kind == "f":
        return np.power(base, exponent)
    # NumPy refuses negative integer exponents. They truncate to 0 unless the base is 1 or -1.
    inverse = np.where(np.abs(base) == 1, np.power(base, exponent & 1), 0)
    return np.where(exponent < 0, inverse, np.power(base, np.maximum(exponent, 0)))


def _power_slope(side: int, lhs: Any, rhs: Any) -> Any:
    # The masks keep 0 * inf out of x ** 0 and 0 ** x, which are constant.
    if side == 0:
        return np.where(rhs == 0, 0, rhs * _power(lhs, rhs - 1))
    return np.where((lhs == 0) & (rhs > 0), 0, _power(lhs, rhs) * np.log(lhs))


def _power_slope_term(side: int, lhs: f.Term, rhs: f.Term) -> f.Term:
    if side == 0:
        return f.select(rhs, rhs * f.power(lhs, rhs - 1), 0)
    return f.select(f.equal(lhs, 0) * (rhs > 0), 0, f.power(lhs, rhs) * f.log(lhs))


def _modulo(lhs: Any, rhs: Any) -> Any:
    return np.where(rhs == 0, 0, np.mod(lhs, rhs))


def _modulo_slope(side: int, lhs: Any, rhs: Any) -> Any:
    return np.where(rhs == 0, 0, -(lhs // rhs)) if side else 1


def _maximum_slope(side: int, lhs: Any, rhs: Any) -> Any:
    return lhs < rhs if side else lhs >= rhs


def _minimum_slope(side: int, lhs: Any, rhs: Any) -> Any:
    return lhs > rhs if side else lhs <= rhs


def _hypot(lhs: Any, rhs: Any) -> Any:
    return np.hypot(as_float(lhs), as_float(rhs))


def _hypot_slope(side: int, lhs: Any, rhs: Any) -> Any:
    length = _hypot(lhs, rhs)
    return np.where(length == 0, 0, (rhs if side else lhs) / length)


_FORMS = Forms(_Elementwise, _Broadcast, _WithScalar)
_SIGN = "It has the divisor's sign, and is 0 where that is 0."
_NAN = "NaN is passed on."

_FORMS.define(
    "power",
    "y = {} ** {}",
    reflected=True,
    function=_power,
    slope=_power_slope,
    term=f.power,
    slope_term=_power_slope_term,
)
_FORMS.define(
    "mod", "y = {} % {}", _SIGN, reflected=True, function=_modulo, slope=_modulo_slope, **f.ABSENT
)
_FORMS.define(
    "maximum",
    "y = max({}, {})",
    _NAN,
    function=np.maximum,
    slope=_maximum_slope,
    term=f.maximum,
    slope_term=_maximum_slope,
)
_FORMS.define(
    "minimum",
    "y = min({}, {})",
    _NAN,
    function=np.minimum,
    slope=_minimum_slope,
    term=f.minimum,
    slope_term=_minimum_slope,
)
_FORMS.define(
    "hypot", "y = sqrt({} ** 2 + {} ** 2)", function=_hypot, slope=_hypot_slope, **f.ABSENT
)
