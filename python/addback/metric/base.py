"""`EvalMetric`: a running average, kept both since the last report and for the whole epoch."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from addback._support.class_registry import ClassRegistry
from addback.core.errors import BadValue
from addback.core.types import Array
from addback.ndarray import NDArray

Names = Sequence[str] | None


def check_label_shapes(
    labels: Any, preds: Any, wrap: bool = False, shape: bool = False
) -> tuple[Any, Any]:
    """Return both if their lengths agree, or with `shape` their shapes.

    With `wrap`, a lone array comes back in a list.
    """
    wrapped = listed(labels), listed(preds)
    if shape:
        if labels.shape != preds.shape:
            raise BadValue(f"labels have shape {labels.shape}, but predictions {preds.shape}")
    else:
        label_count, pred_count = map(len, wrapped if wrap else (labels, preds))
        if label_count != pred_count:
            raise BadValue(f"got {label_count} labels for {pred_count} predictions")
    return wrapped if wrap else (labels, preds)


def listed(arrays: Any) -> Any:
    return [arrays] if isinstance(arrays, NDArray | np.ndarray) else arrays


def pairs(labels: Any, preds: Any) -> list[tuple[Array, Array]]:
    """Each label with its prediction, in NumPy."""
    labels, preds = check_label_shapes(labels, preds, wrap=True)
    return [(np.asarray(label), np.asarray(pred)) for label, pred in zip(labels, preds)]


def widened(values: Array) -> Array:
    """As floats that hold every element, which float64 does not for 64-bit integers."""
    is_long = values.dtype.kind in "iu" and values.dtype.itemsize == 8
    return values.astype(np.longdouble if is_long else np.float64, copy=False)


class EvalMetric:
    """The base of metrics. A subclass's `update` adds to `sum_metric` and `num_inst`.

    Those are the local sums, which `reset_local` clears. A subclass that passes
    `has_global_stats=True` also adds to `global_sum_metric` and `global_num_inst`, which only
    `reset` clears. `output_names` and `label_names` choose the arrays that `update_dict` reads.
    Further keywords are kept for `get_config`.
    """

    def __init__(
        self, name: Any, output_names: Names = None, label_names: Names = None, **kwargs: Any
    ) -> None:
        self.name = str(name)
        self.output_names, self.label_names = output_names, label_names
        self._has_global_stats = kwargs.pop("has_global_stats", False)
        self._kwargs = kwargs
        self.reset()

    def __str__(self) -> str:
        return f"EvalMetric: {dict(self.get_name_value())}"

    def get_config(self) -> dict[str, Any]:
        """The keywords from which `create` builds an equal metric."""
        return self._kwargs | {
            "metric": type(self).__name__,
            "name": self.name,
            "output_names": self.output_names,
            "label_names": self.label_names,
        }

    def update(self, labels: Any, preds: Any) -> None:
        """Add a batch: a list of labels, and a list with the prediction for each."""
        raise NotImplementedError(f"{type(self).__name__} must define update")

    def update_dict(self, label: Mapping[str, Any], pred: Mapping[str, Any]) -> None:
        """Add a batch whose labels and outputs are given by name."""
        labels, preds = self._chosen(label, pred)
        self.update(list(labels.values()), list(preds.values()))

    def reset(self) -> None:
        self.sum_metric: Any = 0.0
        self.num_inst: Any = 0
        self.global_sum_metric: Any = 0.0
        self.global_num_inst: Any = 0

    def reset_local(self) -> None:
        self.sum_metric, self.num_inst = 0.0, 0

    def get(self) -> tuple[Any, Any]:
        """The name and the local value, which is NaN before any update."""
        return self.name, self._score(self.sum_metric, self.num_inst)

    def get_global(self) -> tuple[Any, Any]:
        """The name and the value since `reset`; for a metric without global sums, as `get`."""
        if not self._has_global_stats:
            return self.get()
        return self.name, self._score(self.global_sum_metric, self.global_num_inst)

    def get_name_value(self) -> list[tuple[str, Any]]:
        return _zipped(*self.get())

    def get_global_name_value(self) -> list[tuple[str, Any]]:
        return _zipped(*self.get_global()) if self._has_global_stats else self.get_name_value()

    def _score(self, total: Any, count: Any) -> Any:
        return total / count if count else math.nan

    def _accumulate(self, total: Any, count: Any) -> None:
        self.sum_metric += total
        self.num_inst += count
        self.global_sum_metric += total
        self.global_num_inst += count

    def _chosen(
        self, labels: Mapping[str, Any], preds: Mapping[str, Any]
    ) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        return _pick(labels, self.label_names, "label"), _pick(preds, self.output_names, "output")


def _pick(arrays: Mapping[str, Any], names: Names, kind: str) -> Mapping[str, Any]:
    if missing := [name for name in names or () if name not in arrays]:
        raise BadValue(f"{kind}_names has {missing[0]!r}, but the {kind}s are {list(arrays)}")
    return arrays if names is None else {name: arrays[name] for name in names}


def _zipped(names: Any, values: Any) -> list[tuple[str, Any]]:
    return list(zip(*(x if isinstance(x, list) else [x] for x in (names, values))))


REGISTRY = ClassRegistry(EvalMetric, "metric")
register, alias = REGISTRY.register, REGISTRY.alias
