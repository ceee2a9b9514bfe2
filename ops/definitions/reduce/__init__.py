"""Sums, extremes, statistics and sorting along axes."""

from addback.ops.definitions.reduce import ordering, reduction, square_sum, statistics
