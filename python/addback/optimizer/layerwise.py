"""Optimizers for large batches, which scale each weight's step by a ratio of norms."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from addback.core.errors import BadValue
from addback.ndarray import NDArray
from addback.ndarray.invoke import call
from addback.ops.definitions.optimizer.lamb import LambUpdate
from addback.ops.definitions.optimizer.updates import Update
from addback.optimizer.base import ParameterId, register
from addback.optimizer.methods import SGD
from addback.optimizer.stepping import OperatorOptimizer, Scalars, as_bound, check_decays, zeros_for

_LAMB = LambUpdate(lr=0, t=1, wd=0)
_WARMUP_POWERS = {"linear": 1.0, "power2": 2.0, "sqrt": 0.5}


def _squared_norms(*arrays: NDArray) -> list[float]:
    squares: list[float] = call(NDArray, "multi_sum_sq", *arrays).asnumpy().tolist()
    return squares


@register
class LAMB(OperatorOptimizer):
    """Adam's direction, scaled to the weight's norm: see `mx.nd.lamb_update_phase1` and 2."""

    def __init__(
        self,
        learning_rate: float = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-6,
        lower_bound: float | None = None,
        upper_bound: float | None = None,
        bias_correction: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        check_decays(beta1, beta2)
        self.beta1, self.beta2, self.epsilon = beta1, beta2, epsilon
        self.lower_bound, self.upper_bound = lower_bound, upper_bound
        self.bias_correction = bias_correction

    def create_state(self, index: ParameterId, weight: NDArray) -> Any:
        return zeros_for(weight), zeros_for(weight)

    def _rule(self, state: Any) -> tuple[Update, Scalars]:
        return _LAMB, (self.beta1, self.beta2, self.epsilon)

    def _scalars(self, index: ParameterId, weight: NDArray, grad: NDArray, own: Scalars) -> Scalars:
        bounds = as_bound(self.lower_bound), as_bound(self.upper_bound)
        own = *own, self._index_update_count[index], self.bias_correction, *bounds
        return super()._scalars(index, weight, grad, own)


@register
class LARS(SGD):
    """`SGD` with the rate times eta * |weight| / (|grad| + wd * |weight| + eps).

    Names that end in "gamma", "beta" or "bias" keep the plain rate, and only those that end in
    "_weight" decay by default. `momentum_correction` scales the momentum as the rate changes.
    """

    _progress = ("_last_rates",)

    def __init__(
        self,
        momentum: float = 0.0,
        lazy_update: bool = True,
        eta: float = 0.001,
        eps: float = 0,
        momentum_correction: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(momentum, lazy_update, **kwargs)
        self.eta, self.eps, self.momentum_correction = eta, eps, momentum_correction
        self._last_rates: dict[tuple[ParameterId, int], float] = {}  # by parameter and device

    def set_wd_mult(self, args_wd_mult: Mapping[Any, float]) -> None:
        super().set_wd_mult(args_wd_mult)
        exempt = [name for name in self.idx2name.values() if not name.endswith("_weight")]
        self.wd_mult = {**dict.fromkeys(exempt, 0.0), **self.wd_mult}

    def _scalars(self, index: ParameterId, weight: NDArray, grad: NDArray, own: Scalars) -> Scalars:
        key, rate = (index, weight.context._number), self.learning_rate
        if own and self.momentum_correction and (last := self._last_rates.get(key)):
            own = (self.momentum * rate / last,)
        self._last_rates[key] = rate
        lr, wd, *others = super()._scalars(index, weight, grad, own)
        if not self.idx2name.get(index, str(index)).endswith(("gamma", "beta", "bias")):
            size, slope = map(math.sqrt, _squared_norms(weight, grad))
            slope *= abs(self.rescale_grad)
            if size > 0 and slope > 0:
                lr *= self.eta * size / (slope + wd * size + self.eps)
        return lr, wd, *others


@register
class LBSGD(SGD):
    """`SGD` on the mean of every `batch_scale` gradients.

    Over `warmup_epochs` the rate grows to `batch_scale` times itself, by the `warmup_strategy`
    "linear", "power2" or "sqrt". With "lars" it is scaled by |weight| / |grad| instead.
    """

    _progress = ("_pending",)

    def __init__(
        self,
        momentum: float = 0.0,
        multi_precision: bool = False,
        warmup_strategy: str = "linear",
        warmup_epochs: int = 5,
        batch_scale: int = 1,
        updates_per_epoch: int = 32,
        begin_epoch: int = 0,
        num_epochs: int = 60,
        **kwargs: Any,
    ) -> None:
        super().__init__(momentum, multi_precision=multi_precision, **kwargs)
        if warmup_strategy not in (known := (*_WARMUP_POWERS, "lars")):
            raise BadValue(f"warmup_strategy is {warmup_strategy!r}, expected one of {known}")
        if batch_scale < 1:
            raise BadValue(f"batch_scale is {batch_scale}, expected 1 or more")
        self.warmup_strategy, self.warmup_epochs = warmup_strategy, warmup_epochs
        self.batch_scale, self.updates_per_epoch = batch_scale, updates_per_epoch
        self.init_updates, self.num_epochs = begin_epoch * updates_per_epoch, num_epochs
        self._pending: dict[tuple[ParameterId, int], NDArray] = {}  # sums, by parameter and device

    def _gradients_seen(self, index: ParameterId) -> int:
        count = self._index_update_count.get(index, self.begin_num_update)
        return self.init_updates + count - self.begin_num_update

    def _step(self, index: ParameterId, weight: NDArray, grad: NDArray, state: Any) -> None:
        key = index, weight.context._number
        total = grad + self._pending[key] if key in self._pending else grad
        if (self._gradients_seen(index) + 1) % self.batch_scale:
            self._pending[key] = total.copy() if total is grad else total
            self._update_count(index)
        else:
            super()._step(index, weight, total / self.batch_scale, state)
            self._pending.pop(key, None)

    def _scalars(self, index: ParameterId, weight: NDArray, grad: NDArray, own: Scalars) -> Scalars:
        lr, wd, *others = super()._scalars(index, weight, grad, own)
        if self.warmup_strategy == "lars":
            size, slope = _squared_norms(weight, grad)
            factor = min(max(math.sqrt(size / (slope + wd * size + 1e-18)), 0.01), 100)
        else:
            warmup = max(self.warmup_epochs * self.updates_per_epoch, 1)
            share = min(self._gradients_seen(index) / warmup, 1)
            factor = 1 + (self.batch_scale - 1) * share ** _WARMUP_POWERS[self.warmup_strategy]
        return lr * factor, wd, *others
