"""Telling whether a metric has improved, and stopping once it no longer does."""

from __future__ import annotations

import math
import warnings
from typing import Any

from addback.core.errors import BadValue
from addback.gluon.contrib.estimator.events import EpochEnd, TrainBegin, TrainEnd
from addback.metric import CompositeEvalMetric, EvalMetric

_RISING = ("acc", "f1", "mcc", "pcc", "pearson")


def direction(monitor: Any, mode: str) -> int:
    """1 if higher values of the metric are better, and else -1."""
    if not isinstance(monitor, EvalMetric) or isinstance(monitor, CompositeEvalMetric):
        raise BadValue(f"monitor is {monitor!r}, expected one of train_metrics or val_metrics")
    if mode not in ("auto", "min", "max"):
        raise BadValue(f"mode is {mode!r}, expected 'auto', 'min' or 'max'")
    is_score = any(word in monitor.name.lower() for word in _RISING)
    return 1 if mode == "max" or (mode == "auto" and is_score) else -1


def reading(monitor: EvalMetric) -> float | None:
    """The metric's value, or None with a warning."""
    name, value = monitor.get()
    if math.isnan(value):
        warnings.warn(f"{name} is NaN, or has seen no data, so it is not compared", stacklevel=2)
        return None
    return float(value)


class EarlyStoppingHandler(TrainBegin, EpochEnd, TrainEnd):
    """Stops after `patience` epochs in which `monitor` has not beaten its best by `min_delta`.

    The first value to beat is `baseline`. `mode` is "min", "max", or "auto" to go by the name.
    """

    def __init__(
        self,
        monitor: EvalMetric,
        min_delta: float = 0,
        patience: int = 0,
        mode: str = "auto",
        baseline: float | None = None,
    ) -> None:
        self._sign = direction(monitor, mode)
        self.monitor, self.baseline = monitor, baseline
        self.min_delta, self.patience = min_delta, patience
        self._start()

    def _start(self) -> None:
        self.wait = self.stopped_epoch = self.current_epoch = 0
        self.stop_training = False
        self.best = -self._sign * math.inf if self.baseline is None else self.baseline

    def train_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        self._start()

    def epoch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> bool:
        if (value := reading(self.monitor)) is not None:
            if self._sign * (value - self.best) > self.min_delta:
                self.best, self.wait = value, 0
            else:
                self.wait += 1
                if self.wait >= self.patience:
                    self.stop_training, self.stopped_epoch = True, self.current_epoch
        self.current_epoch += 1
        return self.stop_training

    def train_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        if self.stop_training:
            message = "[Epoch %d] Stopped early, since %s no longer improves"
            estimator.logger.info(message, self.stopped_epoch, self.monitor.name)
