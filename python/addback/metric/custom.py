"""Metrics made of a user's function."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from addback.core.errors import BadValue
from addback.core.types import Array
from addback.metric.base import EvalMetric, Names, listed, pairs, register


@register
class CustomMetric(EvalMetric):
    """The mean of `feval(label, pred)`, which takes NumPy arrays.

    It returns a batch's value, or a tuple of a sum and a count. With `allow_extra_outputs`,
    outputs that have no label are skipped.
    """

    def __init__(
        self,
        feval: Callable[[Array, Array], Any],
        name: str | None = None,
        allow_extra_outputs: bool = False,
        output_names: Names = None,
        label_names: Names = None,
    ) -> None:
        if name is None:
            own = getattr(feval, "__name__", type(feval).__name__)
            name = f"custom({own})" if "<" in own else own
        super().__init__(name, output_names, label_names, has_global_stats=True)
        self._feval, self._allow_extra_outputs = feval, allow_extra_outputs

    def update(self, labels: Any, preds: Any) -> None:
        labels, preds = listed(labels), listed(preds)
        if self._allow_extra_outputs:
            labels, preds = labels[: len(preds)], preds[: len(labels)]
        for label, pred in pairs(labels, preds):
            result = self._feval(label, pred)
            self._accumulate(*result if isinstance(result, tuple) else (result, 1))

    def get_config(self) -> dict[str, Any]:
        raise BadValue(f"metric {self.name!r} holds a function, so it has no config")


def np(
    numpy_feval: Callable[[Array, Array], Any],
    name: str | None = None,
    allow_extra_outputs: bool = False,
) -> CustomMetric:
    """A `CustomMetric` of this function."""
    return CustomMetric(numpy_feval, name, allow_extra_outputs)
