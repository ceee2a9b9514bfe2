"""The handlers that make up a training loop, and the names of all the others."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from addback.core.missing import explain_missing
from addback.gluon.contrib.estimator.checkpoints import CheckpointHandler
from addback.gluon.contrib.estimator.events import (
    BatchBegin,
    BatchEnd,
    Counting,
    EpochBegin,
    EpochEnd,
    EventHandler,
    TrainBegin,
    TrainEnd,
    is_due,
)
from addback.gluon.contrib.estimator.progress import LoggingHandler
from addback.gluon.contrib.estimator.utils import _check_metrics
from addback.gluon.contrib.estimator.watching import EarlyStoppingHandler
from addback.metric import Loss

__all__ = [
    "BatchBegin",
    "BatchEnd",
    "CheckpointHandler",
    "EarlyStoppingHandler",
    "EpochBegin",
    "EpochEnd",
    "EventHandler",
    "GradientUpdateHandler",
    "LoggingHandler",
    "MetricHandler",
    "StoppingHandler",
    "TrainBegin",
    "TrainEnd",
    "ValidationHandler",
]


class GradientUpdateHandler(BatchEnd):
    """Takes a step of the trainer after each batch. One of your own replaces it."""

    def __init__(self, priority: float = -2000) -> None:
        self.priority = priority

    def batch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        losses = kwargs["loss"] if isinstance(kwargs["loss"], list | tuple) else [kwargs["loss"]]
        estimator.trainer.step(sum(map(len, losses)))


class MetricHandler(EpochBegin, BatchEnd):
    """Keeps `metrics` up to date for the current epoch. A `mx.metric.Loss` gets the loss."""

    def __init__(self, metrics: Any, priority: float = -1000) -> None:
        self.metrics, self.priority = _check_metrics(metrics), priority

    def epoch_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        for metric in self.metrics:
            metric.reset()

    def batch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        for metric in self.metrics:
            metric.update(kwargs["label"], kwargs["loss" if isinstance(metric, Loss) else "pred"])


class ValidationHandler(Counting):
    """Calls `eval_fn`, such as `Estimator.evaluate`, each period, with these `event_handlers`."""

    def __init__(
        self,
        val_data: Any,
        eval_fn: Callable[..., Any],
        epoch_period: int | None = 1,
        batch_period: int | None = None,
        priority: float = -1000,
        event_handlers: Any = None,
    ) -> None:
        self.val_data, self.eval_fn, self.event_handlers = val_data, eval_fn, event_handlers
        self.epoch_period, self.batch_period, self.priority = epoch_period, batch_period, priority

    def _after_batch(self, estimator: Any) -> None:
        if is_due(self.current_batch, self.batch_period):
            self._validate(estimator)

    def _after_epoch(self, estimator: Any) -> None:
        if is_due(self.current_epoch, self.epoch_period):
            self._validate(estimator)

    def _validate(self, estimator: Any) -> None:
        self.eval_fn(
            val_data=self.val_data,
            batch_axis=estimator.batch_axis,
            event_handlers=self.event_handlers,
        )


class StoppingHandler(Counting):
    """Ends the training after so many epochs or batches, by default those that `fit` was given."""

    def __init__(self, max_epoch: int | None = None, max_batch: int | None = None) -> None:
        self._own_limits = self.max_epoch, self.max_batch = max_epoch, max_batch
        self.stop_training = False

    def train_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        super().train_begin(estimator)
        self.stop_training = False
        if not any(self._own_limits):
            self.max_epoch, self.max_batch = estimator.max_epoch, estimator.max_batch

    def _after_batch(self, estimator: Any) -> bool:
        self.stop_training |= self.current_batch == self.max_batch
        return self.stop_training

    def _after_epoch(self, estimator: Any) -> bool:
        self.stop_training |= self.current_epoch == self.max_epoch
        return self.stop_training


explain_missing(globals())
