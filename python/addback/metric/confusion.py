"""The correlation of labels and predictions of any number of classes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from addback.core.errors import BadValue
from addback.core.types import Array
from addback.metric.base import Names, pairs, register
from addback.metric.classification import score_rows
from addback.metric.pooled import PooledMetric


@register
class PCC(PooledMetric):
    """Matthews' correlation coefficient for any number of classes, over all samples.

    Predictions of the labels' shape are taken as class numbers. With one class it is NaN.
    """

    def __init__(
        self,
        name: str = "pcc",
        output_names: Names = None,
        label_names: Names = None,
        has_global_stats: bool = True,
    ) -> None:
        super().__init__(name, output_names, label_names, "micro")
        self._kwargs, self._has_global_stats = {}, has_global_stats

    # The statistics count, for each class, the labels, the predictions and the hits.

    def update(self, labels: Any, preds: Any) -> None:
        for label, pred in pairs(labels, preds):
            if pred.shape != label.shape:
                pred = score_rows(label, pred, 1)[1].argmax(1)
            truth, guess = label.ravel().astype(np.int64), pred.ravel().astype(np.int64)
            both = np.concatenate([truth, guess])
            if (lowest := both.min(initial=0)) < 0:
                raise BadValue(f"a class is {lowest}, expected 0 or more")
            size, counted = both.max(initial=0) + 1, (truth, guess, truth[truth == guess])
            self._add_statistics(np.array([np.bincount(x, minlength=size) for x in counted], float))

    def _merge(self, first: Array, second: Array) -> Array:
        merged = np.zeros((3, max(first.shape[1], second.shape[1])))
        for part in (first, second):
            merged[:, : part.shape[1]] += part
        return merged

    def _size(self, statistics: Array) -> int:
        return int(statistics[0].sum())

    def _value(self, statistics: Array) -> float:
        (truth, guess, hits), total = statistics, self._size(statistics)
        spread = math.sqrt((truth @ (total - truth)) * (guess @ (total - guess)))
        return float((hits.sum() * total - truth @ guess) / spread) if spread else math.nan
