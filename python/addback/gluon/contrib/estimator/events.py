"""The six events of training. A handler inherits from those that it wants to hear of."""

from __future__ import annotations

from typing import Any


class EventHandler:
    """Handlers run in the order of their `priority`, lowest first. Without one it is 0."""


class TrainBegin(EventHandler):
    def train_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> Any:
        """Called before the first epoch."""


class TrainEnd(EventHandler):
    def train_end(self, estimator: Any, *args: Any, **kwargs: Any) -> Any:
        """Called after the last epoch."""


class EpochBegin(EventHandler):
    def epoch_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> Any:
        """Called before each pass over the data."""


class EpochEnd(EventHandler):
    def epoch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> Any:
        """A true result ends the training."""
        return False


class BatchBegin(EventHandler):
    def batch_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> Any:
        """Gets the keyword `batch`."""


class BatchEnd(EventHandler):
    def batch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> Any:
        """Gets `batch`, and the lists `pred`, `label` and `loss`. A true result ends the epoch."""
        return False


class Counting(TrainBegin, BatchEnd, EpochEnd):
    """Knows how many batches and epochs of this training have ended."""

    current_batch = current_epoch = 0

    def train_begin(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        self.current_batch = self.current_epoch = 0

    def batch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> Any:
        self.current_batch += 1
        return self._after_batch(estimator)

    def epoch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> Any:
        self.current_epoch += 1
        return self._after_epoch(estimator)

    def _after_batch(self, estimator: Any) -> Any:
        raise NotImplementedError

    def _after_epoch(self, estimator: Any) -> Any:
        raise NotImplementedError


def is_due(count: int, period: int | None) -> bool:
    return period is not None and period > 0 and count % period == 0
