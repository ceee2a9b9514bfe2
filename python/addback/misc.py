"""`mx.misc`: the schedulers from before `mx.lr_scheduler`."""

from __future__ import annotations

from addback.core.errors import BadValue
from addback.core.missing import explain_missing

__all__ = ["FactorScheduler", "LearningRateScheduler"]


class LearningRateScheduler:
    """A subclass is called with the number of an update, and gives its rate."""

    base_lr = 0.01

    def __call__(self, iteration: int) -> float:
        raise NotImplementedError(f"{type(self).__name__} must define __call__")


class FactorScheduler(LearningRateScheduler):
    """base_lr * factor ** (iteration // step)."""

    def __init__(self, step: int, factor: float = 0.1) -> None:
        if step < 1 or factor >= 1:
            raise BadValue(f"step is {step} and factor {factor}, expected step >= 1 > factor")
        self.step, self.factor = step, factor

    def __call__(self, iteration: int) -> float:
        return self.base_lr * self.factor ** (iteration // self.step)


explain_missing(globals())
