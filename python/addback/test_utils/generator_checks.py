"""Statistical checks of a `generator(n)` that returns n samples."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from addback.core.extras import require
from addback.core.types import Array
from addback.test_utils.comparisons import on_host

Generator = Callable[[int], Any]


def gen_buckets_probs_with_ppf(
    ppf: Callable[[float], float], nbuckets: int
) -> tuple[list[tuple[float, float]], list[float]]:
    """Equally likely ranges under the quantile function `ppf`, and their probabilities."""
    edges = [ppf(i / nbuckets) for i in range(nbuckets + 1)]
    return list(pairwise(edges)), [1 / nbuckets] * nbuckets


def mean_check(generator: Generator, mu: float, sigma: float, nsamples: int = 1000000) -> bool:
    """Whether the mean is within three standard errors of `mu`."""
    return bool(abs(_samples(generator, nsamples).mean() - mu) < 3 * sigma / nsamples**0.5)


def var_check(generator: Generator, sigma: float, nsamples: int = 1000000) -> bool:
    """Whether the variance is within three standard errors of that of a normal distribution."""
    error = _samples(generator, nsamples).var(ddof=1) - sigma**2
    return bool(abs(error) < 3 * sigma**2 * (2 / (nsamples - 1)) ** 0.5)


def chi_square_check(
    generator: Generator, buckets: Sequence[Any], probs: Sequence[float], nsamples: int = 1000000
) -> tuple[float, Array, Array]:
    """The p-value, and the counts found and expected. A bucket is a value or a `(low, high)`."""
    samples = _samples(generator, nsamples)
    found = np.array([np.count_nonzero(_is_in(samples, bucket)) for bucket in buckets])
    expected = nsamples * np.asarray(probs, float)
    differs = found != expected  # an impossible bucket that stays empty adds nothing
    with np.errstate(divide="ignore"):
        statistic = np.sum((found - expected)[differs] ** 2 / expected[differs])
    p_value = require("scipy.special", "scipy").chdtrc(len(buckets) - 1, statistic)
    return float(p_value), found, expected


def verify_generator(
    generator: Generator,
    buckets: Sequence[Any],
    probs: Sequence[float],
    nsamples: int = 1000000,
    nrepeat: int = 5,
    success_rate: float = 0.2,
    alpha: float = 0.05,
) -> list[float]:
    """Assert that the share `success_rate` of the p-values exceeds `alpha`, and return them."""
    checks = [chi_square_check(generator, buckets, probs, nsamples) for _ in range(nrepeat)]
    p_values = [p_value for p_value, _, _ in checks]
    if sum(p_value > alpha for p_value in p_values) < nrepeat * success_rate:
        _, found, expected = checks[-1]
        raise AssertionError(f"the p-values are {p_values}; counted {found}, expected {expected}")
    return p_values


def _samples(generator: Generator, count: int) -> Array:
    samples = on_host(generator(count)).ravel()
    return samples if samples.dtype.kind == "i" else samples.astype(float)


def _is_in(samples: Array, bucket: Any) -> Any:
    return (bucket[0] <= samples) & (samples < bucket[1]) if np.ndim(bucket) else samples == bucket
