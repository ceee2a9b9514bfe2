"""What an estimator logs. Lines on epochs and batches have MXNet's form, which scripts parse."""

from __future__ import annotations

import math
from time import perf_counter
from typing import Any

from addback.core.errors import BadValue
from addback.gluon.contrib.estimator import events
from addback.gluon.contrib.estimator.utils import _check_metrics


class LoggingHandler(
    events.TrainBegin,
    events.TrainEnd,
    events.EpochBegin,
    events.EpochEnd,
    events.BatchBegin,
    events.BatchEnd,
):
    """Reports times and `metrics` to `estimator.logger`, each epoch and `log_interval` batches."""

    def __init__(
        self, log_interval: int | str = "epoch", metrics: Any = None, priority: float = math.inf
    ) -> None:
        if log_interval != "epoch" and not (isinstance(log_interval, int) and log_interval > 0):
            raise BadValue(f"log_interval is {log_interval!r}, expected 'epoch' or a positive int")
        self.log_interval, self.metrics, self.priority = (
            log_interval,
            _check_metrics(metrics),
            priority,
        )
        self.batch_index = self.current_epoch = self.processed_samples = 0
        self.train_start = self.epoch_start = self.batch_start = self.log_interval_time = 0.0
        self._is_training = False

    def _report(self, estimator: Any, start: str) -> None:
        pairs = (pair for metric in self.metrics for pair in metric.get_name_value())
        values = ", ".join(f"{name}: {value:.4f}" for name, value in pairs)
        estimator.logger.info(f"{start} {values}".rstrip(", "))

    def train_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        self.batch_index = self.current_epoch = self.processed_samples = 0
        self.train_start, self.log_interval_time, self._is_training = perf_counter(), 0.0, True
        name, rate = type(estimator.trainer.optimizer).__name__, estimator.trainer.learning_rate
        estimator.logger.info(f"Training begin: {name}, at a learning rate of {rate:.4f}")
        epochs, batches = estimator.max_epoch, estimator.max_batch
        estimator.logger.info(f"Train for {epochs or batches} {'epochs' if epochs else 'batches'}.")

    def train_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        self._is_training, seconds = False, perf_counter() - self.train_start
        self._report(
            estimator, f"Train finished in {seconds:.0f}s, after {self.current_epoch} epochs."
        )

    def epoch_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        self.epoch_start = perf_counter()
        if self._is_training:
            rate = estimator.trainer.learning_rate
            estimator.logger.info(
                f"[Epoch {self.current_epoch}] Begin, current learning rate: {rate:.4f}"
            )
        else:
            estimator.logger.info("Validation Begin")

    def epoch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        seconds = perf_counter() - self.epoch_start
        self._report(estimator, f"[Epoch {self.current_epoch}] Finished in {seconds:.3f}s,")
        self.current_epoch, self.batch_index = self.current_epoch + 1, 0

    def batch_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        self.batch_start = perf_counter()

    def batch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        if isinstance(self.log_interval, int):
            self.processed_samples += kwargs["batch"][0].shape[estimator.batch_axis]
            self.log_interval_time += perf_counter() - self.batch_start
            if self.batch_index % self.log_interval == 0:
                place = f"[Epoch {self.current_epoch}][Batch {self.batch_index}]"
                place += f"[Samples {self.processed_samples}]"
                self._report(estimator, f"{place} time/interval: {self.log_interval_time:.3f}s")
                self.log_interval_time = 0.0
        self.batch_index += 1
