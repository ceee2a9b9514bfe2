"""Operators whose gradient is by design not their derivative."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops import formula as f
from addback.ops.definitions.elementwise.unary import Unary
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import find, register


class _StraightThrough(Unary):
    keeps_zero = True

    def gradient(self, F: Namespace[Any], grad: Any) -> Any:
        return grad


@register("_contrib_round_ste")
class RoundStraightThrough(_StraightThrough):
    """y = round(x), but the gradient passes through unchanged."""

    def reference(self, data: Array) -> Any:
        return find("round")().reference(data)


@register("_contrib_sign_ste")
class SignStraightThrough(_StraightThrough):
    """y = sign(x), but the gradient passes through unchanged."""

    def reference(self, data: Array) -> Any:
        return find("sign")().reference(data)

    def formula(self, data: f.Term) -> f.Term:
        return f.sign(data)


@register("_contrib_gradientmultiplier")
class GradientMultiplier(Unary):
    """y = x, but the gradient is multiplied by `scalar`. A negative one reverses it."""

    is_view = True
    keeps_zero = True
    hints = ("is_int",)

    scalar: float = 1.0

    def reference(self, data: Array) -> Any:
        return data

    def gradient(self, F: Namespace[Any], grad: Any) -> Any:
        return F._mul_scalar(grad, scalar=self.scalar)


@register("IdentityAttachKLSparseReg")
class SparsenessPenalty(Op):
    """y = x, with the gradient of a penalty that draws each unit's mean to `sparseness_target`.

    x lies between 0 and 1. The penalty is `penalty` times the Kullback-Leibler divergence of the
    target from the moving average over batches, which training updates.
    """

    inputs = ("data", "moving_avg")
    auxiliary = ("moving_avg",)
    hidden = ("average",)
    floats_only = True
    uses_mode = True

    sparseness_target: float = 0.1
    penalty: float = 0.001
    momentum: float = 0.9

    def validate(self) -> None:
        for name in ("sparseness_target", "momentum"):
            if not 0 <= getattr(self, name) <= 1:
                raise MXNetError(f"{name} is {getattr(self, name)}, expected 0 to 1")

    def updated_names(self) -> tuple[str, ...]:
        return self.auxiliary if self.training else ()

    def parameter_shapes(self, data: Shape) -> Mapping[str, Shape]:
        if len(data) != 2:
            raise MXNetError(f"data has shape {data}, expected (batch, units)")
        return {"moving_avg": data[1:]}

    def infer_shape(self, data: Shape, moving_avg: Shape) -> list[Shape]:
        return [data, moving_avg]

    def reference(self, data: Array, moving_avg: Array) -> Any:
        mean = data.mean(0, np.float64) if len(data) else moving_avg
        average = self.momentum * moving_avg + (1 - self.momentum) * mean
        return (data, average, average) if self.training else (data, average)

    def backward(self, grad: Array, average: Array) -> Any:
        target = self.sparseness_target
        return grad + self.penalty * ((1 - target) / (1 - average) - target / average)
