"""Metrics that are no mean over samples, so that the way of averaging batches matters."""

from __future__ import annotations

from addback.core.errors import BadValue
from addback.core.types import Array
from addback.metric.base import EvalMetric, Names


class PooledMetric(EvalMetric):
    """With "macro", the mean of the batches' values; with "micro", the value of all samples."""

    def __init__(self, name: str, output_names: Names, label_names: Names, average: str) -> None:
        if average not in ("macro", "micro"):
            raise BadValue(f"average is {average!r}, expected 'macro' or 'micro'")
        self.average = average
        super().__init__(name, output_names, label_names, average=average, has_global_stats=True)

    def _merge(self, first: Array, second: Array) -> Array:
        """The statistics of two sets of samples together."""
        raise NotImplementedError

    def _size(self, statistics: Array) -> int:
        raise NotImplementedError

    def _value(self, statistics: Array) -> float:
        raise NotImplementedError

    def reset(self) -> None:
        super().reset()
        self._local: Array | None = None
        self._global: Array | None = None

    def reset_local(self) -> None:
        super().reset_local()
        self._local = None

    def _add_statistics(self, batch: Array) -> None:
        if self.average == "macro":
            return self._accumulate(self._value(batch), 1)
        self._local, self.sum_metric, self.num_inst = self._pool(self._local, batch)
        self._global, self.global_sum_metric, self.global_num_inst = self._pool(self._global, batch)

    def _pool(self, earlier: Array | None, batch: Array) -> tuple[Array, float, int]:
        pooled = batch if earlier is None else self._merge(earlier, batch)
        return pooled, self._value(pooled) * self._size(pooled), self._size(pooled)
