"""`mx.lr_scheduler`: learning rates as functions of the number of updates."""

from __future__ import annotations

import logging
import math
from collections.abc import Sequence
from itertools import pairwise

from addback.core.errors import BadValue
from addback.core.missing import explain_missing

__all__ = [
    "CosineScheduler",
    "FactorScheduler",
    "LRScheduler",
    "MultiFactorScheduler",
    "PolyScheduler",
]


class LRScheduler:
    """The base of schedules. A subclass defines `__call__(num_update)`.

    For the first `warmup_steps` updates the rate rises from `warmup_begin_lr` to the `base_lr`
    given here, or stays at `warmup_begin_lr` if `warmup_mode` is "constant".
    """

    def __init__(
        self,
        base_lr: float = 0.01,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        if warmup_steps < 0:
            raise BadValue(f"warmup_steps is {warmup_steps}, expected 0 or more")
        if warmup_begin_lr > base_lr:
            raise BadValue(f"warmup_begin_lr is {warmup_begin_lr}, above base_lr {base_lr}")
        if warmup_mode not in ("linear", "constant"):
            raise BadValue(f"warmup_mode is {warmup_mode!r}, expected 'linear' or 'constant'")
        self.base_lr = self.warmup_final_lr = base_lr
        self.warmup_steps = warmup_steps
        self.warmup_begin_lr = warmup_begin_lr
        self.warmup_mode = warmup_mode

    def get_warmup_lr(self, num_update: int) -> float:
        """The rate of an update before `warmup_steps`."""
        if num_update >= self.warmup_steps:
            raise BadValue(f"update {num_update} is past the {self.warmup_steps} of the warm-up")
        rise = self.warmup_final_lr - self.warmup_begin_lr if self.warmup_mode == "linear" else 0
        return self.warmup_begin_lr + rise * num_update / self.warmup_steps

    def __call__(self, num_update: int) -> float:
        raise NotImplementedError(f"{type(self).__name__} must define __call__")


class FactorScheduler(LRScheduler):
    """Multiplies `base_lr` by `factor` after every `step` updates, down to `stop_factor_lr`."""

    def __init__(
        self,
        step: int,
        factor: float = 1,
        stop_factor_lr: float = 1e-8,
        base_lr: float = 0.01,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(base_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        _check_decay([step], factor)
        self.step, self.factor, self.stop_factor_lr = step, factor, stop_factor_lr
        self.count = 0

    def __call__(self, num_update: int) -> float:
        if num_update < self.warmup_steps:
            return self.get_warmup_lr(num_update)
        due = math.ceil((num_update - self.count) / self.step) - 1
        if due > 0:
            self.count += due * self.step
            self.base_lr = max(self.base_lr * self.factor**due, self.stop_factor_lr)
            _log_change(num_update, self.base_lr)
        return self.base_lr


class MultiFactorScheduler(LRScheduler):
    """Multiplies `base_lr` by `factor` after each of the updates listed in `step`."""

    def __init__(
        self,
        step: Sequence[int],
        factor: float = 1,
        base_lr: float = 0.01,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(base_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        if not isinstance(step, Sequence) or any(a >= b for a, b in pairwise(step)):
            raise BadValue(f"step is {step!r}, expected an increasing list")
        _check_decay(step, factor)
        self.step, self.factor = step, factor
        self.cur_step_ind = self.count = 0

    def __call__(self, num_update: int) -> float:
        if num_update < self.warmup_steps:
            return self.get_warmup_lr(num_update)
        for passed in [step for step in self.step[self.cur_step_ind :] if step < num_update]:
            self.base_lr *= self.factor
            self.cur_step_ind, self.count = self.cur_step_ind + 1, passed
            _log_change(num_update, self.base_lr)
        return self.base_lr


class _CurveScheduler(LRScheduler):
    """Falls from the constructor's `base_lr`, whatever rate the optimizer has, as in MXNet."""

    def __init__(
        self,
        max_update: int,
        base_lr: float = 0.01,
        final_lr: float = 0,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(base_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        if max_update < 1:
            raise BadValue(f"max_update is {max_update}, expected 1 or more")
        self.base_lr_orig, self.final_lr = base_lr, final_lr
        self.max_update, self.max_steps = max_update, max_update - warmup_steps

    def _height(self, progress: float) -> float:
        """The curve, from 1 at progress 0 to 0 at progress 1."""
        raise NotImplementedError

    def __call__(self, num_update: int) -> float:
        if num_update < self.warmup_steps:
            return self.get_warmup_lr(num_update)
        is_over = num_update >= self.max_update
        height = self._height(1 if is_over else (num_update - self.warmup_steps) / self.max_steps)
        self.base_lr = self.final_lr + (self.base_lr_orig - self.final_lr) * height
        return self.base_lr


class PolyScheduler(_CurveScheduler):
    """Falls from `base_lr` to `final_lr` at `max_update`, as (1 - progress) ** pwr."""

    def __init__(
        self,
        max_update: int,
        base_lr: float = 0.01,
        pwr: float = 2,
        final_lr: float = 0,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(max_update, base_lr, final_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        self.power = pwr

    def _height(self, progress: float) -> float:
        return math.pow(1 - progress, self.power)


class CosineScheduler(_CurveScheduler):
    """Falls from `base_lr` to `final_lr` at `max_update`, along half a cosine wave."""

    def _height(self, progress: float) -> float:
        return (1 + math.cos(math.pi * progress)) / 2


def _log_change(num_update: int, rate: float) -> None:
    logging.info("Update[%d]: Change learning rate to %0.5e", num_update, rate)


def _check_decay(steps: Sequence[int], factor: float) -> None:
    if any(step < 1 for step in steps):
        raise BadValue(f"a step is {min(steps)}, expected 1 or more")
    if not 0 <= factor <= 1:
        raise BadValue(f"factor is {factor}, expected 0 to 1")


explain_missing(globals())
