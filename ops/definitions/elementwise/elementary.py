"""Trigonometric, hyperbolic, logarithmic and special functions, and rounding."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops import formula as f
from addback.ops.definitions.elementwise import special
from addback.ops.definitions.elementwise.unary import Unary, as_float
from addback.ops.definitions.shared.axes import normalize_axis
from addback.ops.definitions.shared.booleans import as_number
from addback.ops.definitions.shared.templates import define
from addback.ops.gradient import Namespace
from addback.ops.registry import register

Formula = Callable[[Array], Any]

# name: (what it gives, the function, its derivative)
_SMOOTH: dict[str, tuple[str, Formula, Formula]] = {
    "sin": ("the sine of x", np.sin, np.cos),
    "cos": ("the cosine of x", np.cos, lambda x: -np.sin(x)),
    "tan": ("the tangent of x", np.tan, lambda x: 1 / np.cos(x) ** 2),
    "arcsin": ("the inverse sine of x", np.arcsin, lambda x: ((1 - x) * (1 + x)) ** -0.5),
    "arccos": ("the inverse cosine of x", np.arccos, lambda x: -(((1 - x) * (1 + x)) ** -0.5)),
    "arctan": ("the inverse tangent of x", np.arctan, lambda x: 1 / (1 + x * x)),
    "sinh": ("(exp(x) - exp(-x)) / 2", np.sinh, np.cosh),
    "cosh": ("(exp(x) + exp(-x)) / 2", np.cosh, np.sinh),
    "arcsinh": ("the inverse of sinh", np.arcsinh, lambda x: 1 / np.hypot(x, 1)),
    "arccosh": ("the inverse of cosh", np.arccosh, lambda x: (x - 1) ** -0.5 / np.sqrt(x + 1)),
    "arctanh": ("the inverse of tanh", np.arctanh, lambda x: 1 / ((1 - x) * (1 + x))),
    "degrees": ("x * 180 / pi", np.degrees, lambda x: 180 / math.pi),
    "radians": ("x * pi / 180", np.radians, lambda x: math.pi / 180),
    "expm1": ("exp(x) - 1, accurate near 0", np.expm1, np.exp),
    "log1p": ("log(1 + x), accurate near 0", np.log1p, lambda x: 1 / (1 + x)),
    "log2": ("the logarithm of x to base 2", np.log2, lambda x: 1 / math.log(2) / x),
    "log10": ("the logarithm of x to base 10", np.log10, lambda x: 1 / math.log(10) / x),
    "reciprocal": ("1 / x", np.reciprocal, lambda x: -1 / (x * x)),
    "rsqrt": ("1 / sqrt(x)", lambda x: 1 / np.sqrt(x), lambda x: -0.5 / (x * np.sqrt(x))),
    "cbrt": ("the cube root of x", np.cbrt, lambda x: 1 / (3 * np.cbrt(x) ** 2)),
    "rcbrt": ("1 / cbrt(x)", lambda x: 1 / np.cbrt(x), lambda x: -1 / (3 * x * np.cbrt(x))),
    "erf": ("the error function of x", special.erf, lambda x: special.ERF_SLOPE * np.exp(-x * x)),
    "erfinv": (
        "the inverse of erf",
        special.erfinv,
        lambda x: np.exp(special.erfinv(x) ** 2) / special.ERF_SLOPE,
    ),
    "gamma": (
        "the gamma function of x",
        special.gamma,
        lambda x: special.gamma(x) * special.digamma(x),
    ),
    "gammaln": ("log(|gamma(x)|)", special.gammaln, special.digamma),
}

# Those that keep an array sparse. As in MXNet, erf and erfinv do not.
_KEEP_ZERO = {
    "sin",
    "tan",
    "arcsin",
    "arctan",
    "sinh",
    "arcsinh",
    "arctanh",
    "degrees",
    "radians",
    "expm1",
    "log1p",
    "cbrt",
}

# Those that our own kernel computes: the formulas of the function and of its derivative.
_FORMULAS: dict[str, tuple[Callable[[f.Term], f.Term], Callable[[f.Term], f.Operand]]] = {
    "degrees": (lambda x: x * (180 / math.pi), lambda x: 180 / math.pi),
    "radians": (lambda x: x * (math.pi / 180), lambda x: math.pi / 180),
    "expm1": (f.expm1, f.exp),
    "log1p": (f.log1p, lambda x: 1 / (1 + x)),
    "reciprocal": (lambda x: 1 / x, lambda x: -1 / f.square(x)),
    "rsqrt": (lambda x: 1 / f.sqrt(x), lambda x: -0.5 / (x * f.sqrt(x))),
    "erf": (f.erf, lambda x: special.ERF_SLOPE * f.exp(-f.square(x))),
}


def _round_half_down(x: Array) -> Any:
    nearest = np.rint(x)
    return nearest - (nearest - x == 0.5)


def _round_half_away(x: Array) -> Any:
    whole = np.trunc(x)
    return np.where(np.abs(x - whole) >= 0.5, whole + np.sign(x), whole)


_ROUNDINGS: dict[str, tuple[str, Formula]] = {
    "floor": ("x rounded down", np.floor),
    "ceil": ("x rounded up", np.ceil),
    "trunc": ("x rounded towards zero", np.trunc),
    "fix": ("x rounded towards zero", np.trunc),
    "rint": ("the whole number nearest to x. Halves are rounded down", _round_half_down),
    "round": ("the whole number nearest to x. Halves are rounded away from 0", _round_half_away),
}


class Smooth(Unary):
    """The function of this name in `_SMOOTH`."""

    @property
    def keeps_zero(self) -> bool:  # type: ignore[override]
        return self.name in _KEEP_ZERO

    def reference(self, data: Array) -> Any:
        return _SMOOTH[self.name][1](as_float(data))

    def backward(self, grad: Array, data: Array) -> Any:
        return grad * _SMOOTH[self.name][2](as_float(data))

    def formula(self, data: f.Term) -> f.Term:
        return _FORMULAS[self.name][0](data)

    def backward_formula(self, grad: f.Term, data: f.Term) -> f.Term:
        return grad * _FORMULAS[self.name][1](data)


class Rounding(Unary):
    """The function of this name in `_ROUNDINGS`."""

    differentiable = False
    keeps_zero = True

    def reference(self, data: Array) -> Any:
        return _ROUNDINGS[self.name][1](data) if data.dtype.kind == "f" else data

    def formula(self, data: f.Term) -> f.Term:
        down, up = f.floor(data), -f.floor(-data)
        inwards = f.select(data < 0, up, down)
        return {"floor": down, "ceil": up, "trunc": inwards, "fix": inwards}[self.name]


for _name, (_meaning, _, _) in _SMOOTH.items():
    define([_name], f"y = {_meaning}.", Smooth, **({} if _name in _FORMULAS else f.ABSENT))
for _name, (_meaning, _) in _ROUNDINGS.items():
    define(
        [_name], f"y = {_meaning}.", Rounding, **(f.ABSENT if _name in ("rint", "round") else {})
    )


@register("sign")
class Sign(Unary):
    """y = -1, 0 or 1, with the sign of x. NaN is passed on."""

    differentiable = False
    keeps_zero = True

    def reference(self, data: Array) -> Any:
        return np.sign(as_number(data))

    def formula(self, data: f.Term) -> f.Term:
        return f.sign(data)


@register("hard_sigmoid")
class HardSigmoid(Unary):
    """y = min(max(alpha * x + beta, 0), 1)."""

    floats_only = True

    alpha: float = 0.2
    beta: float = 0.5

    def reference(self, data: Array) -> Any:
        return np.clip(self.alpha * data + self.beta, 0, 1)

    def backward(self, grad: Array, data: Array) -> Any:
        line = self.alpha * data + self.beta
        return np.where((line > 0) & (line < 1), self.alpha * grad, 0)

    def formula(self, data: f.Term) -> f.Term:
        return f.clamp(data * self.alpha + self.beta, 0, 1)

    def backward_formula(self, grad: f.Term, data: f.Term) -> f.Term:
        line = data * self.alpha + self.beta
        return f.select((line > 0) * (line < 1), grad * self.alpha, 0)


@register("smooth_l1")
class SmoothL1(Unary):
    """y = s * x ** 2 / 2 where |x| < 1 / s, and |x| - 0.5 / s elsewhere, with s = scalar ** 2."""

    floats_only = True

    scalar: float = 1.0

    def validate(self) -> None:
        if not self.scalar * self.scalar > 0:
            raise MXNetError(f"scalar is {self.scalar}, expected a number other than 0")

    def reference(self, data: Array) -> Any:
        s, size = self.scalar * self.scalar, np.abs(data)
        return np.where(size < 1 / s, 0.5 * s * data * data, size - 0.5 / s)

    def backward(self, grad: Array, data: Array) -> Any:
        return grad * np.clip(self.scalar * self.scalar * data, -1, 1)

    def formula(self, data: f.Term) -> f.Term:
        s, size = self.scalar * self.scalar, abs(data)
        return f.select(size < 1 / s, data * (0.5 * s) * data, size - 0.5 / s)

    def backward_formula(self, grad: f.Term, data: f.Term) -> f.Term:
        return grad * f.clamp(data * (self.scalar * self.scalar), -1, 1)


@register("_contrib_div_sqrt_dim")
class DivSqrtDim(Unary):
    """y = x / sqrt(the size of x's last axis)."""

    floats_only = True

    def infer_shape(self, data: Shape) -> Shape:
        normalize_axis(-1, data)
        return data

    def reference(self, data: Array) -> Any:
        return data / math.sqrt(data.shape[-1])

    def formula(self, data: f.Term, shapes: tuple[Shape, ...]) -> f.Term:
        return data / math.sqrt(shapes[0][-1])

    def gradient(self, F: Namespace[Any], grad: Any) -> Any:
        return F._contrib_div_sqrt_dim(grad)
