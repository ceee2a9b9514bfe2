"""Metrics of the confusion matrix of two classes, of which class 1 is the positive one."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from addback.core.errors import BadValue
from addback.core.types import Array
from addback.metric.base import Names, pairs, register
from addback.metric.classification import score_rows
from addback.metric.pooled import PooledMetric


class _BinaryMetric(PooledMetric):
    """Its statistics count true negatives, false positives, false negatives and true positives."""

    def update(self, labels: Any, preds: Any) -> None:
        counts = np.zeros(4)
        for label, pred in pairs(labels, preds):
            classes, rows = score_rows(label, pred, 1)
            if len(found := np.unique(classes)) > 2:
                raise BadValue(f"{self.name} is for two classes, but the labels have {len(found)}")
            counts += np.bincount(2 * (classes == 1) + (rows.argmax(1) == 1), minlength=4)
        self._add_statistics(counts)

    def _merge(self, first: Array, second: Array) -> Array:
        return np.asarray(first + second)

    def _size(self, statistics: Array) -> int:
        return int(statistics.sum())


@register
class F1(_BinaryMetric):
    """The harmonic mean of precision and recall: per batch if "macro", over all if "micro"."""

    def __init__(
        self,
        name: str = "f1",
        output_names: Names = None,
        label_names: Names = None,
        average: str = "macro",
    ) -> None:
        super().__init__(name, output_names, label_names, average)

    def _value(self, statistics: Array) -> float:
        _, false_alarms, misses, hits = statistics
        return float(2 * hits / (2 * hits + false_alarms + misses)) if hits else 0.0


@register
class MCC(_BinaryMetric):
    """Matthews' correlation coefficient: per batch if "macro", over all if "micro"."""

    def __init__(
        self,
        name: str = "mcc",
        output_names: Names = None,
        label_names: Names = None,
        average: str = "macro",
    ) -> None:
        super().__init__(name, output_names, label_names, average)

    def _value(self, statistics: Array) -> float:
        rejections, false_alarms, misses, hits = statistics
        matrix = statistics.reshape(2, 2)
        spread = math.sqrt(matrix.sum(0).prod() * matrix.sum(1).prod())
        return float((hits * rejections - false_alarms * misses) / spread) if spread else 0.0
