"""One step of each optimizer. The output is the new weight, and the states change in place."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from addback.core.errors import MXNetError
from addback.core.spec import CSR, ROW_SPARSE, Spec
from addback.core.types import Array, Shape
from addback.ops.operator import Op
from addback.ops.registry import register

COMMON = ("lr", "wd", "rescale_grad", "clip_gradient")


class Update(Op):
    """Takes a weight, its gradient, and then the states. The output is stored as the weight is."""

    same_shape = True
    floats_only = True
    differentiable = False
    hints = ("lazy_update",)  # MXNet takes it for the steps that are never lazy too
    numbers: ClassVar[tuple[str, ...]] = ()  # the inputs that hold a single number
    gives_weight: ClassVar[bool] = True  # False: the output is only a part of the step

    def parameter_shapes(self, weight: Shape) -> Mapping[str, Shape]:
        return {name: weight for name in self.inputs if name not in self.numbers}

    def infer_shape(self, *shapes: Any) -> Shape:
        for name, shape in zip(self.inputs, shapes):
            if name in self.numbers and math.prod(shape) != 1:
                raise MXNetError(f"{name} has shape {shape}, expected (1,)")
        return tuple(shapes[0])

    def updated_names(self) -> tuple[str, ...]:
        return self.auxiliary

    def infer_storage(self, weight: Spec, *others: Spec) -> str:
        return weight.stype

    def sparse_inputs(self, *inputs: Spec) -> None:
        return None

    def is_lazy(self, weight: Spec, grad: Spec, *states: Spec) -> bool:
        """Whether only the gradient's stored rows are to change: see ops/sparse/updates.py."""
        return False


class _MayBeLazy(Update):
    def is_lazy(self, weight: Spec, grad: Spec, *states: Spec) -> bool:
        is_alike = weight.stype != CSR and all(state.stype == weight.stype for state in states)
        return grad.stype == ROW_SPARSE and is_alike and getattr(self, "lazy_update", True)


def clipped(values: Array, bound: float) -> Array:
    return np.clip(values, -bound, bound) if bound >= 0 else values


def averaged(old: Array, new: Array, decay: float) -> Array:
    return decay * old + (1 - decay) * new


@register("sgd_update", "_sparse_sgd_update")
class SgdUpdate(_MayBeLazy):
    """weight - lr * (clip(rescale_grad * grad) + wd * weight). A negative bound does not clip."""

    lr: float
    wd: float = 0.0
    rescale_grad: float = 1.0
    clip_gradient: float = -1.0
    lazy_update: bool = True

    inputs = ("weight", "grad")
    scalars = COMMON

    def reference(self, weight: Array, grad: Array) -> Array:
        grad = clipped(self.rescale_grad * grad, self.clip_gradient)
        return (1 - self.lr * self.wd) * weight - self.lr * grad


class _MomentumUpdate(Update):
    lr: float
    momentum: float = 0.0
    wd: float = 0.0
    rescale_grad: float = 1.0
    clip_gradient: float = -1.0

    inputs = ("weight", "grad", "mom")
    auxiliary = inputs[2:]
    scalars: ClassVar[tuple[str, ...]] = (*COMMON, "momentum")

    def descent(self, weight: Array, grad: Array) -> Array:
        return self.lr * (clipped(self.rescale_grad * grad, self.clip_gradient) + self.wd * weight)


@register("sgd_mom_update", "_sparse_sgd_mom_update")
class SgdMomUpdate(_MomentumUpdate, _MayBeLazy):
    """weight + mom, after this update of the state:

    mom = momentum * mom - lr * (clip(rescale_grad * grad) + wd * weight)
    """

    lazy_update: bool = True

    def reference(self, weight: Array, grad: Array, mom: Array) -> list[Array]:
        mom = self.momentum * mom - self.descent(weight, grad)
        return [weight + mom, mom]


@register("nag_mom_update")
class NagMomUpdate(_MomentumUpdate):
    """Nesterov's momentum. With step(w) = lr * (clip(rescale_grad * grad) + wd * w):

    output = weight + momentum**2 * mom - (1 + momentum) * step(weight)
    mom = momentum * mom - step(output)

    The state takes the decay of the new weight, as MXNet's does when it updates in place.
    """

    def reference(self, weight: Array, grad: Array, mom: Array) -> list[Array]:
        step, carried = self.descent(weight, grad), self.momentum * mom
        output = weight + self.momentum * (carried - step) - step
        return [output, carried - self.descent(output, grad)]


@register("adam_update", "_sparse_adam_update")
class AdamUpdate(_MayBeLazy):
    """weight - lr * mean / (sqrt(var) + epsilon), without bias correction, after:

    grad = clip(rescale_grad * grad + wd * weight)
    mean = beta1 * mean + (1 - beta1) * grad
    var = beta2 * var + (1 - beta2) * grad**2
    """

    lr: float
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    wd: float = 0.0
    rescale_grad: float = 1.0
    clip_gradient: float = -1.0
    lazy_update: bool = True

    inputs = ("weight", "grad", "mean", "var")
    auxiliary = inputs[2:]
    scalars = (*COMMON, "beta1", "beta2", "epsilon")

    def reference(self, weight: Array, grad: Array, mean: Array, var: Array) -> list[Array]:
        grad = clipped(self.rescale_grad * grad + self.wd * weight, self.clip_gradient)
        mean, var = averaged(mean, grad, self.beta1), averaged(var, grad * grad, self.beta2)
        return [weight - self.lr * mean / (np.sqrt(var) + self.epsilon), mean, var]


@register("rmsprop_update")
class RmsPropUpdate(Update):
    """weight - lr * grad / sqrt(n + epsilon), kept within `clip_weights`, after:

    grad = clip(rescale_grad * grad + wd * weight)
    n = gamma1 * n + (1 - gamma1) * grad**2
    """

    lr: float
    gamma1: float = 0.95
    epsilon: float = 1e-8
    wd: float = 0.0
    rescale_grad: float = 1.0
    clip_gradient: float = -1.0
    clip_weights: float = -1.0

    inputs = ("weight", "grad", "n")
    auxiliary = inputs[2:]
    scalars = (*COMMON, "gamma1", "epsilon", "clip_weights")

    def reference(self, weight: Array, grad: Array, n: Array) -> list[Array]:
        grad = clipped(self.rescale_grad * grad + self.wd * weight, self.clip_gradient)
        n = averaged(n, grad * grad, self.gamma1)
        return [clipped(weight - self.lr * grad / np.sqrt(n + self.epsilon), self.clip_weights), n]


@register("rmspropalex_update")
class CenteredRmsPropUpdate(Update):
    """weight + delta, kept within `clip_weights`, after:

    grad = clip(rescale_grad * grad + wd * weight)
    n = gamma1 * n + (1 - gamma1) * grad**2
    g = gamma1 * g + (1 - gamma1) * grad
    delta = gamma2 * delta - lr * grad / sqrt(n - g**2 + epsilon)
    """

    lr: float
    gamma1: float = 0.95
    gamma2: float = 0.9
    epsilon: float = 1e-8
    wd: float = 0.0
    rescale_grad: float = 1.0
    clip_gradient: float = -1.0
    clip_weights: float = -1.0

    inputs = ("weight", "grad", "n", "g", "delta")
    auxiliary = inputs[2:]
    scalars = (*COMMON, "gamma1", "gamma2", "epsilon", "clip_weights")

    def reference(
        self, weight: Array, grad: Array, n: Array, g: Array, delta: Array
    ) -> list[Array]:
        grad = clipped(self.rescale_grad * grad + self.wd * weight, self.clip_gradient)
        n, g = averaged(n, grad * grad, self.gamma1), averaged(g, grad, self.gamma1)
        variance = np.maximum(n - g * g, 0)  # rounding takes a steady gradient's below zero
        delta = self.gamma2 * delta - self.lr * grad / np.sqrt(variance + self.epsilon)
        return [clipped(weight + delta, self.clip_weights), n, g, delta]


@register("_adagrad_update", "_sparse_adagrad_update")
class AdaGradUpdate(_MayBeLazy):
    """weight - lr * (grad / sqrt(history + epsilon) + wd * weight), after:

    grad = clip(rescale_grad * grad)
    history = history + grad**2
    """

    lr: float
    epsilon: float = 1e-7
    wd: float = 0.0
    rescale_grad: float = 1.0
    clip_gradient: float = -1.0

    inputs = ("weight", "grad", "history")
    auxiliary = inputs[2:]
    scalars = (*COMMON, "epsilon")

    def reference(self, weight: Array, grad: Array, history: Array) -> list[Array]:
        grad = clipped(self.rescale_grad * grad, self.clip_gradient)
        history = history + grad * grad
        step = grad / np.sqrt(history + self.epsilon) + self.wd * weight
        return [weight - self.lr * step, history]


@register("_adadelta_update")
class AdaDeltaUpdate(Update):
    """weight - lr * (delta + wd * weight), after:

    grad = clip(rescale_grad * grad)
    acc_g = rho * acc_g + (1 - rho) * grad**2
    delta = grad * sqrt(acc_delta + epsilon) / sqrt(acc_g + epsilon)
    acc_delta = rho * acc_delta + (1 - rho) * delta**2
    """

    lr: float = 1.0
    rho: float = 0.9
    epsilon: float = 1e-5
    wd: float = 0.0
    rescale_grad: float = 1.0
    clip_gradient: float = -1.0

    inputs = ("weight", "grad", "acc_g", "acc_delta")
    auxiliary = inputs[2:]
    scalars = (*COMMON, "rho", "epsilon")

    def reference(self, weight: Array, grad: Array, acc_g: Array, acc_delta: Array) -> list[Array]:
        grad = clipped(self.rescale_grad * grad, self.clip_gradient)
        acc_g = averaged(acc_g, grad * grad, self.rho)
        delta = np.sqrt(acc_delta + self.epsilon) / np.sqrt(acc_g + self.epsilon) * grad
        acc_delta = averaged(acc_delta, delta * delta, self.rho)
        return [weight - self.lr * (delta + self.wd * weight), acc_g, acc_delta]


@register("ftrl_update", "_sparse_ftrl_update")
class FtrlUpdate(_MayBeLazy):
    """(clip(z, -lamda1, lamda1) - z) / ((beta + sqrt(n)) / lr + wd), after:

    grad = clip(rescale_grad * grad)
    z = z + grad - (sqrt(n + grad**2) - sqrt(n)) * weight / lr
    n = n + grad**2

    It is lazy only if the weight and the states are row-sparse too.
    """

    lr: float
    lamda1: float = 0.01
    beta: float = 1.0
    wd: float = 0.0
    rescale_grad: float = 1.0
    clip_gradient: float = -1.0

    inputs = ("weight", "grad", "z", "n")
    auxiliary = inputs[2:]
    scalars = (*COMMON, "lamda1", "beta")

    def is_lazy(self, weight: Spec, grad: Spec, *states: Spec) -> bool:
        return weight.is_sparse and super().is_lazy(weight, grad, *states)

    def reference(self, weight: Array, grad: Array, z: Array, n: Array) -> list[Array]:
        grad = clipped(self.rescale_grad * grad, self.clip_gradient)
        before, n = np.sqrt(n), n + grad * grad
        z = z + grad - (np.sqrt(n) - before) * weight / self.lr
        excess = np.clip(z, -self.lamda1, self.lamda1) - z
        return [
            np.where(excess == 0, 0, excess / ((self.beta + np.sqrt(n)) / self.lr + self.wd)),
            z,
            n,
        ]


@register("signsgd_update")
class SignSgdUpdate(Update):
    """(1 - lr * wd) * weight - lr * sign(clip(rescale_grad * grad))."""

    lr: float
    wd: float = 0.0
    rescale_grad: float = 1.0
    clip_gradient: float = -1.0

    inputs = ("weight", "grad")
    scalars = COMMON

    def reference(self, weight: Array, grad: Array) -> Array:
        grad = clipped(self.rescale_grad * grad, self.clip_gradient)
        return (1 - self.lr * self.wd) * weight - self.lr * np.sign(grad)


@register("signum_update")
class SignumUpdate(_MomentumUpdate):
    """(1 - lr * wd_lh) * weight + lr * sign(mom), after:

    mom = momentum * mom - (1 - momentum) * (clip(rescale_grad * grad) + wd * weight)
    """

    wd_lh: float = 0.0

    scalars = (*COMMON, "momentum", "wd_lh")

    def reference(self, weight: Array, grad: Array, mom: Array) -> list[Array]:
        grad = clipped(self.rescale_grad * grad, self.clip_gradient) + self.wd * weight
        mom = averaged(mom, -grad, self.momentum)
        return [(1 - self.lr * self.wd_lh) * weight + self.lr * np.sign(mom), mom]


@register("ftml_update")
class FtmlUpdate(Update):
    """Step `t` of "follow the moving leader", which gives -z / d after:

    grad = clip(rescale_grad * grad + wd * weight)
    v = beta2 * v + (1 - beta2) * grad**2
    new_d = (1 - beta1**t) / lr * (sqrt(v / (1 - beta2**t)) + epsilon)
    z = beta1 * z + (1 - beta1) * grad - (new_d - beta1 * d) * weight
    """

    lr: float
    beta1: float = 0.6
    beta2: float = 0.999
    epsilon: float = 1e-8
    t: int
    wd: float = 0.0
    rescale_grad: float = 1.0
    clip_grad: float = -1.0

    inputs = ("weight", "grad", "d", "v", "z")
    auxiliary = inputs[2:]
    scalars = (*COMMON[:3], "clip_grad", "beta1", "beta2", "epsilon", "t")

    def reference(self, weight: Array, grad: Array, d: Array, v: Array, z: Array) -> list[Array]:
        grad = clipped(self.rescale_grad * grad + self.wd * weight, self.clip_grad)
        v = averaged(v, grad * grad, self.beta2)
        spread = np.sqrt(v / (1 - self.beta2**self.t)) + self.epsilon
        new_d = spread * (1 - self.beta1**self.t) / self.lr
        z = averaged(z, grad, self.beta1) - (new_d - self.beta1 * d) * weight
        return [-z / new_d, new_d, v, z]


@register("_adamw_update")
class AdamWUpdate(Update):
    """weight - eta * (lr * mean / (sqrt(var) + epsilon) + wd * weight), after:

    grad = clip(rescale_grad * grad)
    mean = beta1 * mean + (1 - beta1) * grad
    var = beta2 * var + (1 - beta2) * grad**2

    `rescale_grad` is an array of one element. If that is 0, infinite or NaN, nothing changes.
    """

    lr: float
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    wd: float = 0.0
    eta: float
    clip_gradient: float = -1.0

    inputs = ("weight", "grad", "mean", "var", "rescale_grad")
    auxiliary = ("mean", "var")
    numbers = own_dtype = ("rescale_grad",)
    same_shape = False
    scalars = ("lr", "wd", "eta", "clip_gradient", "beta1", "beta2", "epsilon")

    def reference(
        self, weight: Array, grad: Array, mean: Array, var: Array, rescale_grad: Array
    ) -> list[Array]:
        if not 0 < abs(rescale := rescale_grad.item()) < np.inf:
            return [weight.copy(), mean.copy(), var.copy()]
        grad = clipped(rescale * grad, self.clip_gradient)
        mean, var = averaged(mean, grad, self.beta1), averaged(var, grad * grad, self.beta2)
        step = self.lr * mean / (np.sqrt(var) + self.epsilon) + self.wd * weight
        return [weight - self.eta * step, mean, var]


@register("_contrib_group_adagrad_update")
class GroupAdaGradUpdate(_MayBeLazy):
    """weight - lr * grad / sqrt(history + epsilon), with one history for each row, after:

    grad = clip(rescale_grad * grad)
    history = history + the mean of grad**2 over the row
    """

    lr: float
    rescale_grad: float = 1.0
    clip_gradient: float = -1.0
    epsilon: float = 1e-5

    inputs = ("weight", "grad", "history")
    auxiliary = inputs[2:]
    same_shape = False
    scalars = ("lr", "rescale_grad", "clip_gradient", "epsilon")

    def parameter_shapes(self, weight: Shape) -> Mapping[str, Shape]:
        return {"grad": weight}

    def infer_shape(self, weight: Shape, grad: Shape, history: Shape) -> Shape:
        if not weight or history[:1] != weight[:1] or math.prod(history[1:]) != 1:
            raise MXNetError(f"history has shape {history}, expected {(*weight[:1], 1)}")
        return weight

    def reference(self, weight: Array, grad: Array, history: Array) -> list[Array]:
        grad = clipped(self.rescale_grad * grad, self.clip_gradient)
        squares = np.sum(grad * grad, tuple(range(1, grad.ndim)), keepdims=True)
        total = history.reshape(squares.shape) + squares / math.prod(grad.shape[1:])
        step = grad / np.sqrt(total + self.epsilon)
        return [weight - self.lr * step, total.reshape(history.shape)]
