"""Checks of what an estimator and its handlers are given."""

from __future__ import annotations

from typing import Any, TypeVar

from addback.core.errors import BadValue
from addback.core.missing import explain_missing
from addback.metric import CompositeEvalMetric, EvalMetric

T = TypeVar("T")


def list_of(kind: type[T], given: Any, name: str) -> list[T]:
    """`given` is None, one object of that kind, or several."""
    items = list(given) if isinstance(given, list | tuple) else [] if given is None else [given]
    for item in items:
        if not isinstance(item, kind):
            raise BadValue(f"{name} has a {type(item).__name__}, expected only {kind.__name__}s")
    return items


def _check_metrics(metrics: Any) -> list[EvalMetric]:
    """A flat list, with the members of each composite."""
    flat = []
    for metric in list_of(EvalMetric, metrics, "metrics"):
        is_composite = isinstance(metric, CompositeEvalMetric)
        flat += _check_metrics(vars(metric)["metrics"]) if is_composite else [metric]
    return flat


explain_missing(globals())
