"""Drawing from each distribution, with parameters that are numbers or arrays."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from addback.core.errors import MXNetError
from addback.core.randomness import generator
from addback.core.types import Array, DType, Shape
from addback.ops.definitions.random.sampling import distribution

_PIECE = 2**15  # elements, whose float64 values stay in the cache


def _require(holds: Any, condition: str) -> None:
    if not np.all(holds):
        raise MXNetError(f"expected {condition}")


@distribution("Uniform samples in [low, high)", "uniform", low=0.0, high=1.0)
def uniform(size: Shape, dtype: DType, low: Any, high: Any) -> Any:
    _require(np.isfinite(high - low), "finite low and high")
    if np.ndim(low) or math.prod(size) <= _PIECE:
        return _spread(generator().random(size), dtype, low, high)
    drawn = np.empty(math.prod(size), dtype)
    for start in range(0, drawn.size, _PIECE):
        piece = drawn[start : start + _PIECE]
        piece[:] = _spread(generator().random(piece.size), dtype, low, high)
    return drawn.reshape(size)


def _spread(fractions: Array, dtype: DType, low: Any, high: Any) -> Array:
    fractions *= high - low
    fractions += low
    drawn, low, high = np.asarray(fractions, dtype), np.asarray(low, dtype), np.asarray(high, dtype)
    np.copyto(drawn, np.nextafter(high, low), where=drawn == high)  # rounding can reach `high`
    return drawn


@distribution(
    "Normal samples with mean `{}` and standard deviation `{}`",
    "normal",
    inputs=("mu", "sigma"),
    loc=0.0,
    scale=1.0,
)
def normal(size: Shape, dtype: DType, mean: Any, deviation: Any) -> Any:
    _require(deviation >= 0, "a standard deviation >= 0")
    return generator().normal(mean, np.abs(deviation), size)  # NumPy refuses -0.0


@distribution("Gamma samples with shape `alpha` and scale `beta`", alpha=1.0, beta=1.0)
def gamma(size: Shape, dtype: DType, alpha: Any, beta: Any) -> Any:
    _require((alpha > 0) & (beta > 0), "alpha > 0 and beta > 0")
    return generator().gamma(alpha, beta, size)


@distribution("Exponential samples with mean 1 / `lam`", lam=1.0)
def exponential(size: Shape, dtype: DType, lam: Any) -> Any:
    _require(lam > 0, "lam > 0")
    return generator().exponential(1 / lam, size)


@distribution("Poisson samples with mean `lam`", lam=1.0)
def poisson(size: Shape, dtype: DType, lam: Any) -> Any:
    _require((lam >= 0) & (lam < 2.0**62), "a Poisson rate in [0, 2**62)")
    return generator().poisson(lam, size)


@distribution("Failures before `k` successes of probability `p`", k=1.0, p=1.0)
def negative_binomial(size: Shape, dtype: DType, k: Any, p: Any) -> Any:
    _require((k > 0) & (p > 0) & (p <= 1), "k > 0 and 0 < p <= 1")
    return poisson(size, dtype, generator().gamma(k, (1 - p) / p, size))


@distribution("Counts with mean `mu` and variance mu + alpha * mu ** 2", mu=1.0, alpha=1.0)
def generalized_negative_binomial(size: Shape, dtype: DType, mu: Any, alpha: Any) -> Any:
    _require((mu >= 0) & (alpha >= 0), "mu >= 0 and alpha >= 0")
    spread = np.where(alpha == 0, 1.0, alpha)
    factor = np.where(alpha == 0, 1.0, generator().gamma(1 / spread, spread, size))
    return poisson(size, dtype, mu * factor)
