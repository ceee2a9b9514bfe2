"""Several metrics as one, and `create`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from addback.core.errors import BadValue
from addback.metric.base import REGISTRY, EvalMetric, Names, alias, register
from addback.metric.custom import CustomMetric


def create(metric: Any, *args: Any, **kwargs: Any) -> EvalMetric:
    """A metric from its name, its config, a function of (label, pred), or a list of those."""
    if isinstance(metric, list | tuple):
        return CompositeEvalMetric([create(each, *args, **kwargs) for each in metric])
    if callable(metric) and not isinstance(metric, EvalMetric):
        return CustomMetric(metric, *args, **kwargs)
    return REGISTRY.create(metric, *args, **kwargs)


@register
@alias("composite")
class CompositeEvalMetric(EvalMetric):
    """Updates all its `metrics`, and reports lists of their names and values."""

    def __init__(
        self,
        metrics: Iterable[Any] | None = None,
        name: str = "composite",
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        self.metrics: list[EvalMetric] = []  # the base constructor resets those that are there
        super().__init__(name, output_names, label_names, has_global_stats=True)
        self.metrics += map(create, metrics or ())

    def add(self, metric: Any) -> None:
        self.metrics.append(create(metric))

    def get_metric(self, index: int) -> EvalMetric:
        if not -len(self.metrics) <= index < len(self.metrics):
            raise BadValue(f"index is {index}, but there are {len(self.metrics)} metrics")
        return self.metrics[index]

    def update(self, labels: Any, preds: Any) -> None:
        for metric in self.metrics:
            metric.update(labels, preds)

    def update_dict(self, labels: Mapping[str, Any], preds: Mapping[str, Any]) -> None:
        for metric in self.metrics:
            metric.update_dict(*self._chosen(labels, preds))

    def reset(self) -> None:
        for metric in self.metrics:
            metric.reset()

    def reset_local(self) -> None:
        for metric in self.metrics:
            metric.reset_local()

    def get(self) -> tuple[Any, Any]:
        return _joined(metric.get() for metric in self.metrics)

    def get_global(self) -> tuple[Any, Any]:
        return _joined(metric.get_global() for metric in self.metrics)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"metrics": [each.get_config() for each in self.metrics]}


def _joined(reports: Iterable[tuple[Any, Any]]) -> tuple[list[str], list[Any]]:
    names: list[str] = []
    values: list[Any] = []
    for name, value in reports:
        is_single = isinstance(name, str)
        names.extend([name] if is_single else name)
        values.extend([value] if is_single else value)
    return names, values
