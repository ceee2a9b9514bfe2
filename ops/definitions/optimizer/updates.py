"""One step of each optimizer. The output is the new weight, and the states change in place."""

from __future__ import annotations

import numpy as np

from addback.core.spec import CSR, ROW_SPARSE, Spec
from addback.core.types import Array
from addback.ops.operator import Op
from addback.ops.registry import register

_COMMON = ("lr", "wd", "rescale_grad", "clip_gradient")


class Update(Op):
    """Takes a weight, its gradient, and then the states. The output is stored as the weight is."""

    same_shape = True
    floats_only = True
    differentiable = False
    hints = ("lazy_update",)  # MXNet takes it for the steps that are never lazy too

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


def _clip(values: Array, bound: float) -> Array:
    return np.clip(values, -bound, bound) if bound >= 0 else values


def _average(old: Array, new: Array, decay: float) -> Array:
    return decay * old + (1 - decay) * new


@register("sgd_update")
class SgdUpdate(_MayBeLazy):
    """weight - lr * (clip(rescale_grad * grad) + wd * weight). A negative bound does not clip."""

    lr: float
    wd: float = 0.0
    rescale_grad: float = 1.0
    clip_gradient: float = -1.0
    lazy_update: bool = True

    inputs = ("weight", "grad")
    scalars = _COMMON

    def reference(self, weight: Array, grad: Array) -> Array:
        grad = _clip(self.rescale_grad * grad, self.clip_gradient)
        return (1 - self.lr * self.wd) * weight - self.lr * grad


class _MomentumUpdate(Update):
    lr: float
    momentum: float = 0.0
    wd: float = 0.0
    rescale_grad: float = 1.0
    clip_gradient: float = -1.0

    inputs = ("weight", "grad", "mom")
    auxiliary = inputs[2:]
    scalars = (*_COMMON, "momentum")

    def descent(self, weight: Array, grad: Array) -> Array:
        return self.lr * (_clip(self.rescale_grad * grad, self.clip_gradient) + self.wd * weight)


@register("sgd_mom_update")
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


@register("adam_update")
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
    scalars = (*_COMMON, "beta1", "beta2", "epsilon")

    def reference(self, weight: Array, grad: Array, mean: Array, var: Array) -> list[Array]:
        grad = _clip(self.rescale_grad * grad + self.wd * weight, self.clip_gradient)
        mean, var = _average(mean, grad, self.beta1), _average(var, grad * grad, self.beta2)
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
    scalars = (*_COMMON, "gamma1", "epsilon", "clip_weights")

    def reference(self, weight: Array, grad: Array, n: Array) -> list[Array]:
        grad = _clip(self.rescale_grad * grad + self.wd * weight, self.clip_gradient)
        n = _average(n, grad * grad, self.gamma1)
        return [_clip(weight - self.lr * grad / np.sqrt(n + self.epsilon), self.clip_weights), n]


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
    scalars = (*_COMMON, "gamma1", "gamma2", "epsilon", "clip_weights")

    def reference(
        self, weight: Array, grad: Array, n: Array, g: Array, delta: Array
    ) -> list[Array]:
        grad = _clip(self.rescale_grad * grad + self.wd * weight, self.clip_gradient)
        n, g = _average(n, grad * grad, self.gamma1), _average(g, grad, self.gamma1)
        variance = np.maximum(n - g * g, 0)  # rounding takes a steady gradient's below zero
        delta = self.gamma2 * delta - self.lr * grad / np.sqrt(variance + self.epsilon)
        return [_clip(weight + delta, self.clip_weights), n, g, delta]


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
    scalars = (*_COMMON, "epsilon")

    def reference(self, weight: Array, grad: Array, history: Array) -> list[Array]:
        grad = _clip(self.rescale_grad * grad, self.clip_gradient)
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
    scalars = (*_COMMON, "rho", "epsilon")

    def reference(self, weight: Array, grad: Array, acc_g: Array, acc_delta: Array) -> list[Array]:
        grad = _clip(self.rescale_grad * grad, self.clip_gradient)
        acc_g = _average(acc_g, grad * grad, self.rho)
        delta = np.sqrt(acc_delta + self.epsilon) / np.sqrt(acc_g + self.epsilon) * grad
        acc_delta = _average(acc_delta, delta * delta, self.rho)
        return [weight - self.lr * (delta + self.wd * weight), acc_g, acc_delta]


@register("ftrl_update")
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
    scalars = (*_COMMON, "lamda1", "beta")

    def is_lazy(self, weight: Spec, grad: Spec, *states: Spec) -> bool:
        return weight.is_sparse and super().is_lazy(weight, grad, *states)

    def reference(self, weight: Array, grad: Array, z: Array, n: Array) -> list[Array]:
        grad = _clip(self.rescale_grad * grad, self.clip_gradient)
        before, n = np.sqrt(n), n + grad * grad
        z = z + grad - (np.sqrt(n) - before) * weight / self.lr
        excess = np.clip(z, -self.lamda1, self.lamda1) - z
        return [
            np.where(excess == 0, 0, excess / ((self.beta + np.sqrt(n)) / self.lr + self.wd)),
            z,
            n,
        ]
