"""Arithmetic, comparisons and activations."""

from __future__ import annotations

from functools import reduce
from typing import Any

from addback.core.types import Array
from addback.onnx._builder import Builder, Refused, Tensor, only, rule

_UNARY = {
    name: name.capitalize()
    for name in (
        *("abs", "ceil", "cos", "cosh", "erf", "exp", "floor", "log", "reciprocal", "relu"),
        *("sigmoid", "sign", "sin", "sinh", "softsign", "sqrt", "tan", "tanh"),
    )
} | {
    "negative": "Neg",
    "softrelu": "Softplus",
    "arcsin": "Asin",
    "arccos": "Acos",
    "arctan": "Atan",
}

# The ONNX operator, and the names of the forms that take two tensors.
_ARITHMETIC = {
    "plus": ("Add", "elemwise_add", "broadcast_add"),
    "minus": ("Sub", "elemwise_sub", "broadcast_sub"),
    "mul": ("Mul", "elemwise_mul", "broadcast_mul"),
    "div": ("Div", "elemwise_div", "broadcast_div"),
} | {
    name: (operator, f"_{name}", f"broadcast_{name}")
    for name, operator in {
        "power": "Pow",
        "maximum": "Max",
        "minimum": "Min",
        "equal": "Equal",
        "not_equal": "Equal",
        "greater": "Greater",
        "greater_equal": "GreaterOrEqual",
        "lesser": "Less",
        "lesser_equal": "LessOrEqual",
    }.items()
}
_REVERSED = {"_rminus_scalar": "minus", "_rdiv_scalar": "div", "_rpower_scalar": "power"}
_KINDS = _REVERSED | {
    name: kind for kind, (_, *names) in _ARITHMETIC.items() for name in (*names, f"_{kind}_scalar")
}


@rule(*_KINDS)
def binary(g: Builder, op: Any, x: Tensor, y: Tensor | None = None) -> str:
    kind = _KINDS[op.name]
    if kind in ("div", "power") and x.dtype.kind != "f":
        raise Refused(f"on {x.dtype}")
    operands: list[Tensor | Array] = [x, y or x.scalar(op.scalar)]
    result = g(_ARITHMETIC[kind][0], *operands[:: -1 if op.name in _REVERSED else 1])
    if kind.endswith(("equal", "greater", "lesser")):
        return g.cast(g("Not", result) if kind == "not_equal" else result, g.result.dtype)
    return result


@rule("Activation", *_UNARY)
def unary(g: Builder, op: Any, x: Tensor) -> str:
    if op.name == "Activation":
        only(op, act_type=list(_UNARY))
    return g(_UNARY[getattr(op, "act_type", op.name)], x)


@rule(
    "_copy", "BlockGrad", "MakeLoss", "make_loss", "LinearRegressionOutput", "MAERegressionOutput"
)
def identity(g: Builder, op: Any, x: Tensor, label: Tensor | None = None) -> str:
    return x.name


@rule("LogisticRegressionOutput")
def logistic_output(g: Builder, op: Any, x: Tensor, label: Tensor) -> str:
    return g("Sigmoid", x)


@rule("Dropout")
def dropout(g: Builder, op: Any, x: Tensor) -> str:
    only(op, mode=["training"])
    return x.name


@rule("Cast", "amp_cast")
def cast(g: Builder, op: Any, x: Tensor) -> str:
    return g.cast(x, g.result.dtype)


@rule("add_n")
def add_n(g: Builder, op: Any, *terms: Tensor) -> str:
    return reduce(lambda a, b: g("Add", a, b), [x.name for x in terms])


@rule("square")
def square(g: Builder, op: Any, x: Tensor) -> str:
    return g("Mul", x, x)


@rule("rsqrt")
def rsqrt(g: Builder, op: Any, x: Tensor) -> str:
    return g("Reciprocal", g("Sqrt", x))


@rule("logical_not")
def logical_not(g: Builder, op: Any, x: Tensor) -> str:
    return g.cast(g("Not", g.cast(x, bool)), g.result.dtype)


@rule("clip")
def clip(g: Builder, op: Any, x: Tensor) -> str:
    return g("Clip", x, x.scalar(op.a_min), x.scalar(op.a_max))


@rule("hard_sigmoid")
def hard_sigmoid(g: Builder, op: Any, x: Tensor) -> str:
    return g("HardSigmoid", x, alpha=float(op.alpha), beta=float(op.beta))


@rule("_contrib_div_sqrt_dim")
def div_sqrt_dim(g: Builder, op: Any, x: Tensor) -> str:
    return g("Div", x, g("Sqrt", g.cast(g.vector(g.size(x, -1)), x.dtype)))


@rule("LeakyReLU")
def leaky_relu(g: Builder, op: Any, x: Tensor, gamma: Tensor | None = None) -> str:
    only(op, act_type=["leaky", "elu", "selu", "gelu", "prelu"])
    if gamma:
        is_per_channel = gamma.rank == 1 and x.rank > 1
        return g("PRelu", x, g.along(gamma, 1, x.rank) if is_per_channel else gamma)
    if op.act_type == "gelu":  # in the form that the runtimes recognize
        gate = g("Add", g("Erf", g("Div", x, x.scalar(2**0.5))), x.scalar(1))
        return g("Mul", g("Mul", x, gate), x.scalar(0.5))
    if op.act_type == "selu":
        return g("Selu", x)
    return g("Elu" if op.act_type == "elu" else "LeakyRelu", x, alpha=float(op.slope))
