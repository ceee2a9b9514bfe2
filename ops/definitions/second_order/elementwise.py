"""Second derivatives of elementwise functions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from addback.core.types import Array
from addback.ops.definitions.elementwise import special
from addback.ops.definitions.elementwise.leaky import SELU_ALPHA, SELU_SCALE
from addback.ops.definitions.second_order.restating import Value, restated
from addback.ops.gradient import Backward, Namespace, second_rule
from addback.ops.operator import Op


class _Trigamma(Op):
    name = "trigamma"

    def reference(self, data: Array) -> Any:
        return special.trigamma(data)


class _Digamma(Op):
    name = "digamma"

    def reference(self, data: Array) -> Any:
        return special.digamma(data)

    def gradient(self, F: Namespace[Any], grad: Any, data: Any) -> Any:
        return F.elemwise_mul(grad, *F.apply(_Trigamma(), [data]))


# Each function's derivative, from what its `backward` reads: the input x, or the output y.
_SLOPES: dict[str, Callable[[Value], Value]] = {
    "sigmoid": lambda y: y * (1 - y),
    "tanh": lambda y: 1 - y.square(),
    "softrelu": lambda y: -(-y).expm1(),
    "softsign": lambda y: (1 - y.abs()).square(),
    "sin": lambda x: x.cos(),
    "cos": lambda x: -x.sin(),
    "tan": lambda x: 1 + x.tan().square(),
    "arcsin": lambda x: ((1 - x) * (1 + x)).rsqrt(),
    "arccos": lambda x: -((1 - x) * (1 + x)).rsqrt(),
    "arctan": lambda x: 1 / (1 + x.square()),
    "sinh": lambda x: x.cosh(),
    "cosh": lambda x: x.sinh(),
    "arcsinh": lambda x: (x.square() + 1).rsqrt(),
    "arccosh": lambda x: ((x - 1) * (x + 1)).rsqrt(),
    "arctanh": lambda x: 1 / ((1 - x) * (1 + x)),
    "expm1": lambda x: x.exp(),
    "log1p": lambda x: 1 / (1 + x),
    "log2": lambda x: 1 / math.log(2) / x,
    "log10": lambda x: 1 / math.log(10) / x,
    "reciprocal": lambda x: -(1 / x).square(),
    "rsqrt": lambda x: -0.5 * x**-1.5,
    "cbrt": lambda x: x.rcbrt().square() / 3,
    "rcbrt": lambda x: x.rcbrt() / x / -3,
    "erf": lambda x: special.ERF_SLOPE * (-x.square()).exp(),
    "erfinv": lambda x: x.erfinv().square().exp() / special.ERF_SLOPE,
    "gamma": lambda x: x.gamma() * x.through(_Digamma()),
    "gammaln": lambda x: x.through(_Digamma()),
}


@second_rule("relu", "abs", "clip", "hard_sigmoid", "degrees", "radians")
@second_rule("_mod_scalar", "_rmod_scalar", "_maximum_scalar", "_minimum_scalar")
def _straight(
    F: Namespace[Any], op: Backward, heads: list[Any], inputs: list[Any], needed: Sequence[bool]
) -> list[Any]:
    """Between its kinks the slope is constant, so the same kernel scales the head by it."""
    return [*F.apply(op, [*heads, *inputs[1:]]), *[None] * (len(inputs) - 1)]


@second_rule(*(name for name in _SLOPES if name != "softrelu"))
@restated
def _curved(op: Any, grad: Value, read: Value) -> Value:
    return grad * _SLOPES[getattr(op.forward, "act_type", op.forward.name)](read)


@second_rule("Activation")
def _activation(F: Namespace[Any], op: Any, *arrays: Any) -> Sequence[Any]:
    return (_straight if op.forward.act_type == "relu" else _curved)(F, op, *arrays)


@second_rule("smooth_l1")
@restated
def _smooth_l1(op: Any, grad: Value, data: Value) -> Value:
    scale: float = op.forward.scalar**2
    return grad * (data * scale).clip(a_min=-1, a_max=1)


@second_rule("LeakyReLU")
def _leaky(F: Namespace[Any], op: Any, *arrays: Any) -> Sequence[Any]:
    kind = op.forward.act_type
    rule = {"prelu": _prelu, "gelu": _gelu, "elu": _elu, "selu": _elu}.get(kind, _straight)
    return rule(F, op, *arrays)


@restated
def _prelu(op: Any, grad: Value, data: Value, gamma: Value) -> list[Value]:
    slopes = gamma.shaped(op.forward.gamma_shape(data.shape, gamma.shape))
    shared = [axis for axis, size in enumerate(slopes.shape) if size == 1]
    above = data > 0
    leaked = grad * (1 - above)
    return [grad * above + leaked * slopes, (leaked * data).total(*shared)]


@restated
def _gelu(op: Any, grad: Value, data: Value) -> Value:
    density = (-0.5 * data.square()).exp() / math.sqrt(2 * math.pi)
    return grad * (0.5 + 0.5 * (data * math.sqrt(0.5)).erf() + data * density)


@restated
def _elu(op: Any, grad: Value, data: Value) -> Value:
    is_selu = op.forward.act_type == "selu"
    scale, alpha = (SELU_SCALE, SELU_ALPHA) if is_selu else (1.0, op.forward.slope)
    above = data > 0
    below = 1 - above
    return grad * (above + below * alpha * (data * below).exp()) * scale


def _power_slopes(lhs: Value, rhs: Value) -> tuple[Value, Value]:
    at_zero = lhs.equals(0)  # keeps 0 * inf out of x ** 0 and 0 ** x, which are constant
    return rhs * lhs ** (rhs - 1 + at_zero * rhs.equals(0)), lhs**rhs * (lhs + at_zero).log()


def _hypot_slopes(lhs: Value, rhs: Value) -> tuple[Value, Value]:
    length = lhs.broadcast_hypot(rhs.array)
    at_zero = length.equals(0)
    inverse = (1 - at_zero) / (length + at_zero)
    return lhs * inverse, rhs * inverse


def _modulo_slopes(lhs: Value, rhs: Value) -> tuple[Value, Value]:
    by_zero = rhs.equals(0)
    quotient = ((lhs - lhs.broadcast_mod(rhs.array)) / (rhs + by_zero)).rint()
    return lhs.constant(1), quotient * (by_zero - 1)


_BINARY_SLOPES: dict[str, Callable[[Value, Value], tuple[Value, Value]]] = {
    "power": _power_slopes,
    "hypot": _hypot_slopes,
    "mod": _modulo_slopes,
    "maximum": lambda lhs, rhs: (lhs >= rhs, rhs > lhs),
    "minimum": lambda lhs, rhs: (rhs >= lhs, lhs > rhs),
}


@second_rule(*(f"{form}_{name}" for name in _BINARY_SLOPES for form in ("", "broadcast")))
@restated
def _binary(op: Backward, grad: Value, lhs: Value, rhs: Value) -> list[Value]:
    return [grad * slope for slope in _BINARY_SLOPES[op.forward.name.split("_")[1]](lhs, rhs)]


@second_rule("_power_scalar", "_rpower_scalar", "_hypot_scalar")
@restated
def _with_scalar(op: Any, grad: Value, data: Value) -> Value:
    slopes = _hypot_slopes if op.forward.name == "_hypot_scalar" else _power_slopes
    scalar = data.constant(op.forward.scalar)
    return grad * (slopes(scalar, data)[1] if op.forward.scalar_first else slopes(data, scalar)[0])
