"""The rarer optimizers, whose steps are arithmetic on arrays."""

from __future__ import annotations

import math
from typing import Any

from addback import ndarray as nd
from addback.core.errors import BadValue
from addback.ndarray import NDArray
from addback.optimizer.base import ParameterId, register
from addback.optimizer.stepping import BuiltIn, as_bound, check_decays, checked, zeros_for


class _Composed(BuiltIn):
    def _begin(
        self, index: ParameterId, weight: NDArray, grad: NDArray, state: Any, *names: str
    ) -> tuple[float, float, NDArray]:
        """Count a step. Returns its rate, its decay and the rescaled gradient, which is dense."""
        checked(index, ("weight", "grad", *names), weight, grad, state)
        if grad.shape != weight.shape:
            raise BadValue(f"grad of {index!r} has shape {grad.shape}, expected {weight.shape}")
        self._update_count(index)
        scaled = (grad.as_nd_ndarray() * self.rescale_grad).tostype("default")
        return self._get_lr(index), self._get_wd(index), scaled

    def _clipped(self, grad: NDArray) -> NDArray:
        bound = as_bound(self.clip_gradient)
        return grad.clip(-bound, bound) if bound > 0 else grad


def _blend(average: NDArray, value: NDArray, decay: float) -> None:
    average *= decay
    average += (1 - decay) * value


@register
class Adamax(_Composed):
    """Adam with a decaying maximum of the gradients' sizes in place of their root mean square."""

    def __init__(
        self, learning_rate: float = 0.002, beta1: float = 0.9, beta2: float = 0.999, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        check_decays(beta1, beta2)
        self.beta1, self.beta2 = beta1, beta2

    def create_state(self, index: ParameterId, weight: NDArray) -> Any:
        return zeros_for(weight), zeros_for(weight)

    def _step(self, index: ParameterId, weight: NDArray, grad: NDArray, state: Any) -> None:
        lr, wd, grad = self._begin(index, weight, grad, state, "mean", "peak")
        grad, (mean, peak) = self._clipped(grad + wd * weight), state
        _blend(mean, grad, self.beta1)
        peak[:] = nd.maximum(self.beta2 * peak, abs(grad))
        lr /= 1 - self.beta1 ** self._index_update_count[index]
        weight -= lr * mean / (peak + (peak == 0))  # where all gradients were 0, so is the mean


@register
class Nadam(_Composed):
    """Adam with Nesterov's momentum, which rises towards `beta1` at the pace `schedule_decay`."""

    _progress = ("m_schedule",)

    def __init__(
        self,
        learning_rate: float = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        schedule_decay: float = 0.004,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        check_decays(beta1, beta2)
        self.beta1, self.beta2, self.epsilon = beta1, beta2, epsilon
        self.schedule_decay = schedule_decay
        self.m_schedule = 1.0  # the product of the momenta so far, over all weights as in MXNet
        self._device = 0  # whose product that is
        self._schedules: dict[int | None, float] = {}  # the others', and at None a new one's

    def _set_current_context(self, device_id: int) -> None:
        super()._set_current_context(device_id)
        self._schedules.setdefault(None, self.m_schedule)
        self._schedules[self._device] = self.m_schedule
        self._device = device_id
        self.m_schedule = self._schedules.get(device_id, self._schedules[None])

    def _restore_counts(self, counts: dict[ParameterId, int], latest: int) -> None:
        super()._restore_counts(counts, latest)
        self._schedules = {}  # all devices go on from the saved product

    def create_state(self, index: ParameterId, weight: NDArray) -> Any:
        return zeros_for(weight), zeros_for(weight)

    def _step(self, index: ParameterId, weight: NDArray, grad: NDArray, state: Any) -> None:
        lr, wd, grad = self._begin(index, weight, grad, state, "mean", "var")
        grad, (mean, var) = self._clipped(grad + wd * weight), state
        _blend(mean, grad, self.beta1)
        _blend(var, grad * grad, self.beta2)
        count = self._index_update_count[index]
        now, ahead = (
            self.beta1 * (1 - 0.96 ** (step * self.schedule_decay) / 2)
            for step in (count, count + 1)
        )
        self.m_schedule *= now
        of_grad, of_mean = (1 - now) / (1 - self.m_schedule), ahead / (1 - self.m_schedule * ahead)
        spread = (var / (1 - self.beta2**count)).sqrt() + self.epsilon
        weight -= (lr * of_grad * grad + lr * of_mean * mean) / spread


@register
class DCASGD(_Composed):
    """SGD that makes up for a gradient's delay by adding lamda * grad**2 * (the last step)."""

    def __init__(self, momentum: float = 0.0, lamda: float = 0.04, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.momentum, self.lamda = momentum, lamda

    def create_state(self, index: ParameterId, weight: NDArray) -> Any:
        return zeros_for(weight) if self.momentum else None, weight.copy()

    def _step(self, index: ParameterId, weight: NDArray, grad: NDArray, state: Any) -> None:
        velocity, previous = state
        lr, wd, grad = self._begin(index, weight, grad, previous, "previous")
        grad = self._clipped(grad)
        step = -lr * (grad + wd * weight + self.lamda * grad * grad * (weight - previous))
        if velocity is not None:
            velocity[:] = step = self.momentum * velocity + step
        previous[:] = weight
        weight += step


@register
class SGLD(_Composed):
    """Langevin dynamics: half a step of SGD, plus normal noise whose variance is the rate."""

    _is_random = True

    def _step(self, index: ParameterId, weight: NDArray, grad: NDArray, state: Any) -> None:
        lr, wd, grad = self._begin(index, weight, grad, state)
        noise = nd.random.normal(0, math.sqrt(lr), weight.shape, weight.dtype, weight.context)
        weight += noise - lr / 2 * (self._clipped(grad) + wd * weight)


@register
class Test(BuiltIn):
    """Adds the rescaled gradient, and keeps the new weight as its state. For tests of a store."""

    def create_state(self, index: ParameterId, weight: NDArray) -> Any:
        return zeros_for(weight)

    def _step(self, index: ParameterId, weight: NDArray, grad: NDArray, state: Any) -> None:
        weight += grad * self.rescale_grad
        state[:] = weight
