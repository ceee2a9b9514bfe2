"""What an estimator computes for one batch."""

from __future__ import annotations

from typing import Any

from addback import autograd
from addback.core.errors import BadValue
from addback.core.missing import explain_missing
from addback.gluon.utils import split_and_load

__all__ = ["BatchProcessor"]


class BatchProcessor:
    """Subclass it for batches or networks of other forms than data and a label.

    Both methods return the data, labels, predictions and losses, as lists by context.
    """

    def _get_data_and_label(self, batch: Any, ctx: Any, batch_axis: int = 0) -> tuple[Any, Any]:
        if not isinstance(batch, list | tuple) or len(batch) < 2:
            raise BadValue("a batch must hold data and a label, or needs its own batch_processor")
        data, label = (split_and_load(part, ctx, batch_axis) for part in batch[:2])
        return data, label

    def fit_batch(self, estimator: Any, train_batch: Any, batch_axis: int = 0) -> tuple[Any, ...]:
        """Forward and backward. The update is left to `GradientUpdateHandler`."""
        data, labels = self._get_data_and_label(train_batch, estimator.context, batch_axis)
        with autograd.record():
            predictions, losses = _forward(estimator.net, estimator.loss, data, labels)
        autograd.backward(losses)
        return data, labels, predictions, losses

    def evaluate_batch(
        self, estimator: Any, val_batch: Any, batch_axis: int = 0
    ) -> tuple[Any, ...]:
        """Forward alone, with `val_net` and `val_loss`."""
        data, labels = self._get_data_and_label(val_batch, estimator.context, batch_axis)
        return data, labels, *_forward(estimator.val_net, estimator.val_loss, data, labels)


def _forward(net: Any, loss: Any, data: Any, labels: Any) -> tuple[list[Any], list[Any]]:
    predictions = list(map(net, data))
    return predictions, list(map(loss, predictions, labels))


explain_missing(globals())
