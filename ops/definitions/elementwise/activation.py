"""Activation functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from addback.core.types import Array
from addback.ops import formula as f
from addback.ops.operator import Op
from addback.ops.registry import register

_FORWARD: dict[str, Callable[[Array], Any]] = {
    "relu": lambda x: np.maximum(x, x.dtype.type(0)),
    "sigmoid": lambda x: np.exp(np.minimum(x, 0)) / (1 + np.exp(-np.abs(x))),
    "tanh": np.tanh,
    "softrelu": lambda x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
    "softsign": lambda x: x / (1 + np.abs(x)),
}
_BACKWARD: dict[str, Callable[[Array, Array], Any]] = {
    "relu": lambda grad, y: np.where(y > 0, grad, y),  # elsewhere y is 0, or a NaN to pass on
    "sigmoid": lambda grad, y: grad * y * (1 - y),
    "tanh": lambda grad, y: grad * (1 - y * y),
    "softrelu": lambda grad, y: grad * -np.expm1(-y),
    "softsign": lambda grad, y: grad * np.square(1 - np.abs(y)),
}
_FORMULAS: dict[str, Callable[[f.Term], f.Term]] = {
    "relu": lambda x: f.clamp(x, 0, np.inf),
    "sigmoid": f.sigmoid,
    "tanh": f.tanh,
    "softrelu": f.softrelu,
    "softsign": lambda x: x / (1 + abs(x)),
}
_BACKWARD_FORMULAS: dict[str, Callable[[f.Term, f.Term], f.Term]] = {
    "relu": lambda grad, y: f.select(y > 0, grad, y),
    "sigmoid": lambda grad, y: grad * y * (1 - y),
    "tanh": lambda grad, y: grad * (1 - y * y),
    "softrelu": lambda grad, y: grad * -f.expm1(-y),
    "softsign": lambda grad, y: grad * f.square(1 - abs(y)),
}


class Nonlinearity(Op):
    """An elementwise function whose derivative follows from its output."""

    same_shape = True
    floats_only = True

    @property
    def function(self) -> str:
        """Its name as an `act_type`."""
        return self.name

    def reference(self, data: Array) -> Any:
        return _FORWARD[self.function](data)

    def backward(self, grad: Array, output: Array) -> Any:
        return _BACKWARD[self.function](grad, output)

    def formula(self, data: f.Term) -> f.Term:
        return _FORMULAS[self.function](data)

    def backward_formula(self, grad: f.Term, output: f.Term) -> f.Term:
        return _BACKWARD_FORMULAS[self.function](grad, output)


@register("Activation")
class Activation(Nonlinearity):
    """The function that `act_type` names, applied to each element.

    relu      max(x, 0)
    sigmoid   1 / (1 + exp(-x))
    tanh      tanh(x)
    softrelu  log(1 + exp(x))
    softsign  x / (1 + |x|)
    """

    act_type: Literal["relu", "sigmoid", "softrelu", "softsign", "tanh"]

    @property
    def function(self) -> str:
        return self.act_type


@register("relu")
class Relu(Nonlinearity):
    """y = max(x, 0). NaN stays NaN."""

    floats_only = False
    keeps_zero = True


@register("sigmoid")
class Sigmoid(Nonlinearity):
    """y = 1 / (1 + exp(-x))."""


@register("tanh")
class Tanh(Nonlinearity):
    """y = tanh(x)."""

    keeps_zero = True


@register("softsign")
class Softsign(Nonlinearity):
    """y = x / (1 + |x|)."""
