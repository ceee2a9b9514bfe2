"""Metrics of class scores against labels that hold class numbers."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from addback.core.errors import BadValue
from addback.core.types import Array
from addback.metric.base import EvalMetric, Names, alias, pairs, register, widened


def score_rows(label: Array, pred: Array, axis: int) -> tuple[Array, Array]:
    """Flat class numbers, and for each a row of the scores that lie along `axis`."""
    if not -pred.ndim <= axis < pred.ndim or label.size * pred.shape[axis] != pred.size:
        raise BadValue(
            f"labels of shape {label.shape} do not fit predictions of shape {pred.shape} "
            f"with the classes on axis {axis}"
        )
    rows = np.moveaxis(pred, axis, -1).reshape(label.size, pred.shape[axis])
    return label.ravel().astype(np.int64), rows


def _label_probabilities(classes: Array, rows: Array) -> Array:
    count = rows.shape[1]
    if (stray := classes[(classes < 0) | (classes >= count)]).size:
        raise BadValue(f"a label is {stray[0]}, expected a class from 0 to {count - 1}")
    return np.asarray(rows[np.arange(len(rows)), classes], float)


@register
@alias("acc")
class Accuracy(EvalMetric):
    """The share of labels that have the top score along `axis`.

    Predictions of the labels' shape are taken as class numbers.
    """

    def __init__(
        self,
        axis: int = 1,
        name: str = "accuracy",
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        super().__init__(name, output_names, label_names, axis=axis, has_global_stats=True)
        self.axis = axis

    def update(self, labels: Any, preds: Any) -> None:
        for label, pred in pairs(labels, preds):
            if pred.shape != label.shape:
                label, rows = score_rows(label, pred, self.axis)
                pred = rows.argmax(1)
            hits = np.trunc(widened(pred)) == np.trunc(widened(label))
            self._accumulate(int(hits.sum()), label.size)


@register
@alias("top_k_accuracy", "top_k_acc")
class TopKAccuracy(EvalMetric):
    """The share of labels that are among the `top_k` highest scores."""

    def __init__(
        self,
        top_k: int = 1,
        name: str = "top_k_accuracy",
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        if top_k < 1:
            raise BadValue(f"top_k is {top_k}, expected 1 or more")
        super().__init__(
            f"{name}_{top_k}", output_names, label_names, top_k=top_k, has_global_stats=True
        )
        self.top_k = top_k

    def update(self, labels: Any, preds: Any) -> None:
        for label, pred in pairs(labels, preds):
            classes, rows = score_rows(label, pred, 1)
            count = min(self.top_k, rows.shape[1])
            best = np.argpartition(rows, -count)[:, -count:]
            self._accumulate(int(np.sum(best == classes[:, None])), len(classes))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"name": self.name.removesuffix(f"_{self.top_k}")}


@register
@alias("ce")
class CrossEntropy(EvalMetric):
    """The mean of -log(p + eps), where p is the probability given to the label."""

    def __init__(
        self,
        eps: float = 1e-12,
        name: str = "cross-entropy",
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        super().__init__(name, output_names, label_names, eps=eps, has_global_stats=True)
        self.eps = eps

    def update(self, labels: Any, preds: Any) -> None:
        for label, pred in pairs(labels, preds):
            chosen = _label_probabilities(*score_rows(label, pred, 1))
            self._accumulate(-float(np.log(chosen + self.eps).sum()), len(chosen))


@register
@alias("nll_loss")
class NegativeLogLikelihood(CrossEntropy):
    """`CrossEntropy` under another name."""

    def __init__(
        self,
        eps: float = 1e-12,
        name: str = "nll-loss",
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        super().__init__(eps, name, output_names, label_names)


@register
class Perplexity(EvalMetric):
    """exp of the cross-entropy of the labels other than `ignore_label`, which may be None."""

    def __init__(
        self,
        ignore_label: int | None,
        axis: int = -1,
        name: str = "perplexity",
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        settings = {"ignore_label": ignore_label, "axis": axis}
        super().__init__(name, output_names, label_names, has_global_stats=True, **settings)
        self.ignore_label, self.axis = ignore_label, axis

    def update(self, labels: Any, preds: Any) -> None:
        for label, pred in pairs(labels, preds):
            classes, rows = score_rows(label, pred, self.axis)
            kept = classes != self.ignore_label
            chosen = _label_probabilities(np.where(kept, classes, 0), rows)[kept]
            self._accumulate(-float(np.log(np.maximum(chosen, 1e-10)).sum()), len(chosen))

    def _score(self, total: Any, count: Any) -> Any:
        return math.exp(super()._score(total, count))
