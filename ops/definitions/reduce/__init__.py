"""Sums, extremes, statistics and sorting along axes."""

from addback.ops.definitions.reduce import (
    hawkes,
    ordering,
    reduction,
    square_sum,
    statistics,
    summaries,
)
