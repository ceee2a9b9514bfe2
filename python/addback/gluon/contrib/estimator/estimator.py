"""`Estimator`: a training loop in which everything but forward and backward is a handler."""

from __future__ import annotations

import copy
import logging
import string
import sys
import warnings
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any

from addback import metric as metrics
from addback.context import Context, cpu, gpu, num_gpus
from addback.core.errors import BadAssumption, BadValue
from addback.core.missing import explain_missing
from addback.gluon.contrib.estimator import event_handler as handlers
from addback.gluon.contrib.estimator.batch_processor import BatchProcessor
from addback.gluon.contrib.estimator.events import EventHandler
from addback.gluon.contrib.estimator.utils import T, _check_metrics, list_of
from addback.gluon.data import DataLoader
from addback.gluon.loss import Loss, SoftmaxCrossEntropyLoss
from addback.gluon.trainer import Trainer

__all__ = ["Estimator"]

_EVENTS = {
    "train_begin": handlers.TrainBegin,
    "epoch_begin": handlers.EpochBegin,
    "batch_begin": handlers.BatchBegin,
    "batch_end": handlers.BatchEnd,
    "epoch_end": handlers.EpochEnd,
    "train_end": handlers.TrainEnd,
}


class Estimator:
    """Trains `net` under `loss`, and initializes the parameters that have no values.

    The default metrics are the loss and, for `SoftmaxCrossEntropyLoss`, the accuracy. Validation
    has copies of the training's, and its network and loss, unless it is given its own.
    """

    def __init__(
        self,
        net: Any,
        loss: Loss,
        train_metrics: Any = None,
        val_metrics: Any = None,
        initializer: Any = None,
        trainer: Trainer | None = None,
        context: Any = None,
        val_net: Any = None,
        val_loss: Loss | None = None,
        batch_processor: BatchProcessor | None = None,
    ) -> None:
        self.net, self.val_net = net, net if val_net is None else val_net
        self.loss = _checked(Loss, loss, "loss")
        self.val_loss = loss if val_loss is None else _checked(Loss, val_loss, "val_loss")
        self.batch_processor = _checked(
            BatchProcessor, batch_processor or BatchProcessor(), "batch_processor"
        )
        self.context = _contexts(context)
        self._train_metrics = _check_metrics(train_metrics) or _default_metrics(loss)
        self._val_metrics = _check_metrics(val_metrics) or self._train_metrics
        # One object cannot keep the sums of both.
        self._val_metrics = [
            copy.deepcopy(x) if x in self._train_metrics else x for x in self._val_metrics
        ]
        for role, group in ("training", self._train_metrics), ("validation", self._val_metrics):
            for metric in group:
                metric.name = (
                    f"{role} {metric.name.removeprefix('training ').removeprefix('validation ')}"
                )
        self.logger = logging.Logger("Estimator", logging.INFO)
        self.logger.addHandler(logging.StreamHandler(sys.stdout))
        self.max_epoch: int | None = None
        self.max_batch: int | None = None
        self.batch_axis = 0
        self._initialize(initializer)
        if trainer is None:
            warnings.warn("No trainer specified: using SGD at a rate of 0.001", stacklevel=2)
            trainer = Trainer(net.collect_params(), "sgd", {"learning_rate": 0.001})
        self.trainer = _checked(Trainer, trainer, "trainer")

    @property
    def train_metrics(self) -> list[metrics.EvalMetric]:
        return self._train_metrics

    @property
    def val_metrics(self) -> list[metrics.EvalMetric]:
        return self._val_metrics

    def _initialize(self, initializer: Any) -> None:
        if any(
            x._data is None and not x._deferred_init for x in self.net.collect_params().values()
        ):
            self.net.initialize(initializer, self.context)
        elif initializer is not None:
            warnings.warn("Network already fully initialized: initializer is unused", stacklevel=3)

    def fit(
        self,
        train_data: DataLoader,
        val_data: DataLoader | None = None,
        epochs: int | None = None,
        event_handlers: Any = None,
        batches: int | None = None,
        batch_axis: int = 0,
    ) -> None:
        """Train for a number of either `epochs` or `batches`, and validate after each epoch.

        A handler among `event_handlers` replaces the default one of its class.
        """
        _checked(DataLoader, train_data, "train_data")
        if val_data is not None:
            _checked(DataLoader, val_data, "val_data")
        limit = epochs or batches
        if (epochs and batches) or not isinstance(limit, Integral) or limit < 1:
            raise BadValue(
                f"fit needs either epochs or batches above 0, got {epochs} and {batches}"
            )
        self.max_epoch, self.max_batch, self.batch_axis = epochs, batches, batch_axis
        tell = self._teller(self._prepare_default_handlers(val_data, event_handlers))
        tell("train_begin")
        is_over = False
        while not is_over:
            tell("epoch_begin")
            if not self._run_epoch(train_data, self.batch_processor.fit_batch, tell, batch_axis):
                raise BadValue("train_data has no batches")
            is_over = tell("epoch_end")
        tell("train_end")

    def evaluate(
        self, val_data: DataLoader, batch_axis: int = 0, event_handlers: Any = None
    ) -> None:
        """Compute `val_metrics` over the data."""
        _checked(DataLoader, val_data, "val_data")
        tell = self._teller(self._prepare_default_validation_handlers(event_handlers))
        for metric in self.val_metrics:
            metric.reset()
        training_axis, self.batch_axis = self.batch_axis, batch_axis
        try:
            tell("epoch_begin")
            self._run_epoch(val_data, self.batch_processor.evaluate_batch, tell, batch_axis)
            tell("epoch_end")
        finally:
            self.batch_axis = training_axis

    def _run_epoch(
        self, data: DataLoader, process: Callable[..., Any], tell: Callable[..., bool], axis: int
    ) -> int:
        """Returns the number of batches."""
        count = 0
        for batch in data:
            count += 1
            tell("batch_begin", batch=batch)
            _, label, pred, loss = process(self, batch, axis)
            if tell("batch_end", batch=batch, pred=pred, label=label, loss=loss):
                break
        return count

    # ---- Handlers ----

    def _teller(self, ordered: Sequence[EventHandler]) -> Callable[..., bool]:
        """A function that gives an event to all who listen, and says whether any wants to stop."""
        listeners = dict(zip(_EVENTS, self._categorize_handlers(ordered)))

        def tell(event: str, **details: Any) -> bool:
            answers = [getattr(x, event)(self, **details) for x in listeners[event]]
            return any(answers)

        return tell

    def _categorize_handlers(self, event_handlers: Sequence[Any]) -> tuple[list[Any], ...]:
        return tuple(
            [x for x in event_handlers if isinstance(x, kind)] for kind in _EVENTS.values()
        )

    def _prepare_default_handlers(self, val_data: Any, event_handlers: Any) -> list[EventHandler]:
        given = list_of(EventHandler, event_handlers, "event_handlers")
        defaults: list[EventHandler] = [
            handlers.GradientUpdateHandler(),
            handlers.MetricHandler(self.train_metrics),
        ]
        if val_data is not None:
            defaults.append(handlers.ValidationHandler(val_data, self.evaluate))
        defaults.append(handlers.LoggingHandler(metrics=self.train_metrics))
        return self._ordered([*given, handlers.StoppingHandler()], defaults)

    def _prepare_default_validation_handlers(self, event_handlers: Any) -> list[EventHandler]:
        defaults = (
            handlers.MetricHandler(self.val_metrics),
            handlers.LoggingHandler(metrics=self.val_metrics),
        )
        return self._ordered(list_of(EventHandler, event_handlers, "event_handlers"), defaults)

    def _ordered(
        self, given: Sequence[EventHandler], defaults: Sequence[EventHandler]
    ) -> list[EventHandler]:
        chosen = [*given, *(x for x in defaults if not any(isinstance(y, type(x)) for y in given))]
        updated = [*self.train_metrics, *self.val_metrics]
        updated += [m for x in chosen if isinstance(x, handlers.MetricHandler) for m in x.metrics]
        for handler in given:
            for metric in _read_by(handler):
                if metric not in updated:
                    raise BadValue(
                        f"{type(handler).__name__} reads the metric {metric.name!r}, which nothing "
                        "updates; take it from the estimator's train_metrics or val_metrics"
                    )
        return sorted(chosen, key=lambda x: getattr(x, "priority", 0))


def _read_by(handler: EventHandler) -> list[metrics.EvalMetric]:
    """A handler of the user's may update its metrics itself, so only ours are known to read."""
    if isinstance(handler, handlers.LoggingHandler):
        return handler.metrics
    if isinstance(handler, handlers.CheckpointHandler | handlers.EarlyStoppingHandler):
        return _check_metrics(handler.monitor)
    return []


def _checked(kind: type[T], value: Any, name: str) -> T:
    if not isinstance(value, kind):
        raise BadValue(f"{name} is a {type(value).__name__}, expected a {kind.__name__}")
    return value


def _contexts(given: Any) -> list[Context]:
    contexts = list_of(Context, given, "context") or [gpu() if num_gpus() else cpu()]
    for context in contexts:
        if context.device_type == "gpu" and context.device_id >= num_gpus():
            raise BadAssumption(f"{context} is not available; use mx.cpu()")
    return contexts


def _default_metrics(loss: Loss) -> list[metrics.EvalMetric]:
    mean = metrics.Loss(loss.name.rstrip(string.digits))
    if isinstance(loss, SoftmaxCrossEntropyLoss):
        return [metrics.Accuracy(), mean]
    return [mean]


explain_missing(globals())
