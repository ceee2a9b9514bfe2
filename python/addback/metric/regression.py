"""Metrics of real-valued predictions."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from addback.core.errors import BadValue
from addback.core.types import Array
from addback.metric.base import (
    EvalMetric,
    Names,
    alias,
    check_label_shapes,
    listed,
    pairs,
    register,
    widened,
)
from addback.metric.pooled import PooledMetric


class _ErrorMetric(EvalMetric):
    """The mean over batches, whatever their sizes, of a measure of each batch's errors."""

    def _measure(self, errors: Array) -> float:
        raise NotImplementedError

    def update(self, labels: Any, preds: Any) -> None:
        for label, pred in pairs(labels, preds):
            # Axes align from the batch axis, or (n,) against (n, 1) would compare all pairs.
            sizes = list(zip(label.shape, pred.shape))
            if sizes and (
                len(label) != len(pred) or any(a != b and 1 not in (a, b) for a, b in sizes)
            ):
                raise BadValue(f"labels have shape {label.shape}, but predictions {pred.shape}")
            self._accumulate(self._measure(widened(label).T - widened(pred).T), 1)


@register
class MAE(_ErrorMetric):
    """The mean absolute error."""

    def __init__(
        self, name: str = "mae", output_names: Names = None, label_names: Names = None
    ) -> None:
        super().__init__(name, output_names, label_names, has_global_stats=True)

    def _measure(self, errors: Array) -> float:
        return float(np.mean(abs(errors)))


@register
class MSE(_ErrorMetric):
    """The mean squared error."""

    def __init__(
        self, name: str = "mse", output_names: Names = None, label_names: Names = None
    ) -> None:
        super().__init__(name, output_names, label_names, has_global_stats=True)

    def _measure(self, errors: Array) -> float:
        return float(np.mean(errors**2))


@register
class RMSE(MSE):
    """The root of each batch's mean squared error, averaged over batches."""

    def __init__(
        self, name: str = "rmse", output_names: Names = None, label_names: Names = None
    ) -> None:
        super().__init__(name, output_names, label_names)

    def _measure(self, errors: Array) -> float:
        return math.sqrt(super()._measure(errors))


@register
@alias("pearsonr")
class PearsonCorrelation(PooledMetric):
    """The correlation of labels and predictions: per batch if "macro", over all if "micro"."""

    def __init__(
        self,
        name: str = "pearsonr",
        output_names: Names = None,
        label_names: Names = None,
        average: str = "macro",
    ) -> None:
        super().__init__(name, output_names, label_names, average)

    # The statistics are centered, because raw sums of squares cancel when the means are large:
    # the count, the two means, and the 2 x 2 sums of products of deviations.

    def update(self, labels: Any, preds: Any) -> None:
        for label, pred in pairs(labels, preds):
            check_label_shapes(label, pred, shape=True)
            samples = np.array([widened(label).ravel(), widened(pred).ravel()])
            means = samples.mean(1)
            deviations = samples - means[:, None]
            self._add_statistics(np.hstack([label.size, means, *(deviations @ deviations.T)]))

    def _merge(self, first: Array, second: Array) -> Array:
        count, shift = first[0] + second[0], second[1:3] - first[1:3]
        share = second[0] / count
        products = first[3:] + second[3:] + np.outer(shift, shift).ravel() * first[0] * share
        return np.hstack([count, first[1:3] + shift * share, products])

    def _size(self, statistics: Array) -> int:
        return int(statistics[0])

    def _value(self, statistics: Array) -> float:
        spread = math.sqrt(statistics[3] * statistics[6])
        return float(statistics[4] / spread) if spread else math.nan


@register
class Loss(EvalMetric):
    """The mean of the outputs, for networks that output their loss. Labels are not read."""

    def __init__(
        self, name: str = "loss", output_names: Names = None, label_names: Names = None
    ) -> None:
        super().__init__(name, output_names, label_names, has_global_stats=True)

    def update(self, labels: Any, preds: Any) -> None:
        for pred in listed(preds):
            self._accumulate(float(np.asarray(pred).sum(dtype=float)), pred.size)


@register
class Torch(Loss):
    """`Loss` under another name."""

    def __init__(
        self, name: str = "torch", output_names: Names = None, label_names: Names = None
    ) -> None:
        super().__init__(name, output_names, label_names)


@register
class Caffe(Loss):
    """`Loss` under another name."""

    def __init__(
        self, name: str = "caffe", output_names: Names = None, label_names: Names = None
    ) -> None:
        super().__init__(name, output_names, label_names)
