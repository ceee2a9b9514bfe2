"""LAMB: Adam's direction, with a step that is in proportion to the norm of the weight."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from addback.core.types import Array
from addback.ops.definitions.optimizer.updates import COMMON, Update, averaged, clipped
from addback.ops.registry import register


class _Direction(Update):
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-6
    t: int
    bias_correction: bool = True
    wd: float
    rescale_grad: float = 1.0
    clip_gradient: float = -1.0

    inputs = ("weight", "grad", "mean", "var")
    auxiliary = inputs[2:]
    scalars: ClassVar[tuple[str, ...]] = (
        *COMMON[1:],
        "beta1",
        "beta2",
        "epsilon",
        "t",
        "bias_correction",
    )

    def reference(self, weight: Array, grad: Array, mean: Array, var: Array) -> list[Array]:
        grad = clipped(self.rescale_grad * grad, self.clip_gradient)
        mean, var = averaged(mean, grad, self.beta1), averaged(var, grad * grad, self.beta2)
        first, second = mean, var
        if self.bias_correction:
            first, second = mean / (1 - self.beta1**self.t), var / (1 - self.beta2**self.t)
        return [first / (np.sqrt(second) + self.epsilon) + self.wd * weight, mean, var]


@register("lamb_update_phase1")
class LambDirection(_Direction):
    """The direction mean / (sqrt(var) + epsilon) + wd * weight, after:

    grad = clip(rescale_grad * grad)
    mean = beta1 * mean + (1 - beta1) * grad
    var = beta2 * var + (1 - beta2) * grad**2

    With `bias_correction`, the direction divides each average by 1 - beta**t.
    """

    gives_weight = False


@register("lamb_update_phase2")
class LambStep(Update):
    """weight - lr * r1 / r2 * g, where r1 is the norm of the weight and r2 that of the direction g.

    r1 is kept within the bounds that are not negative. If either norm is 0, their ratio is 1.
    """

    lr: float
    lower_bound: float = -1.0
    upper_bound: float = -1.0

    inputs = ("weight", "g", "r1", "r2")
    numbers = ("r1", "r2")
    same_shape = False
    scalars = ("lr", "lower_bound", "upper_bound")

    def reference(self, weight: Array, g: Array, r1: Array, r2: Array) -> Array:
        size, length = r1.item(), r2.item()
        size = max(size, self.lower_bound) if self.lower_bound >= 0 else size
        size = min(size, self.upper_bound) if self.upper_bound >= 0 else size
        return weight - self.lr * (size / length if size and length else 1.0) * g


@register("_lamb_update")
class LambUpdate(_Direction):
    """`lamb_update_phase1`, the two norms, and `lamb_update_phase2`."""

    lr: float
    lower_bound: float = -1.0
    upper_bound: float = -1.0

    scalars = ("lr", *_Direction.scalars, "lower_bound", "upper_bound")

    def reference(self, weight: Array, grad: Array, mean: Array, var: Array) -> list[Array]:
        direction, mean, var = super().reference(weight, grad, mean, var)
        norms = (np.sqrt(np.square(x, dtype=np.float64).sum()) for x in (weight, direction))
        step = LambStep(lr=self.lr, lower_bound=self.lower_bound, upper_bound=self.upper_bound)
        return [step.reference(weight, direction, *norms), mean, var]
