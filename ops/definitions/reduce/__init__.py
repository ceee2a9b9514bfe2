"""Sums, extremes, statistics and sorting along axes."""

from addback.ops.definitions.reduce import ordering, reduction, statistics

__all__ = ["ordering", "reduction", "statistics"]
