"""The densities of the distributions that can be sampled."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import Array, Shape
from addback.ops.definitions.elementwise.special import digamma, gammaln
from addback.ops.definitions.shared.broadcasting import sum_to_shape
from addback.ops.operator import Op
from addback.ops.registry import register


def _times_log(factor: Array, x: Array) -> Any:
    """factor * log(x), which is 0 where both are."""
    return factor * np.log(np.where((factor == 0) & (x == 0), 1, x))


def _ratio(top: Array, bottom: Array) -> Any:
    """The derivative of `_times_log` by x."""
    return top / np.where((top == 0) & (bottom == 0), 1, bottom)


class _Density(Op):
    """The parameters describe one distribution for each place in the leading axes of `sample`."""

    floats_only = True
    event_rank: ClassVar[int] = 0  # the axes of one sample

    is_log: bool = False

    def log_density(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError

    def slopes(self, *args: Any, **kwargs: Any) -> Sequence[Any]:
        """The derivatives of `log_density` by each input that has a gradient."""
        raise NotImplementedError

    def is_impossible(self, *args: Any, **kwargs: Any) -> Any:
        return args[0] < 0

    def infer_shape(self, sample: Shape, *parameters: Shape) -> Shape:
        axis = len(sample) - self.event_rank
        leading = len(parameters[0]) - self.event_rank
        if axis < 0:
            raise MXNetError("sample has shape (), expected (..., classes)")
        expected = sample[: max(0, min(leading, axis))] + sample[axis:]
        for name, shape in zip(self.inputs[1:], parameters):
            if shape != expected:
                raise MXNetError(
                    f"{name} has shape {shape}, expected {expected} because sample has {sample}"
                )
        return sample[:axis]

    def aligned(self, inputs: Sequence[Array]) -> list[Array]:
        """With the axes of `sample`, and in float64, as the terms of a logarithm cancel."""
        end = inputs[0].ndim - self.event_rank
        return [
            np.expand_dims(x, tuple(range(x.ndim - self.event_rank, end))).astype(np.float64)
            for x in inputs
        ]

    def reference(self, *inputs: Array) -> Any:
        operands = self.aligned(inputs)
        found = np.where(self.is_impossible(*operands), -np.inf, self.log_density(*operands))
        return found if self.is_log else np.exp(found)

    def backward(self, grad: Array, inputs: list[Array]) -> Any:
        operands = self.aligned(inputs)
        impossible = self.is_impossible(*operands)
        grad = grad.reshape(impossible.shape) * (1 if self.is_log else self.reference(*inputs))
        spread = (..., *[None] * self.event_rank)
        return [
            sum_to_shape(grad[spread] * np.where(impossible[spread], 0, slope), x.shape)
            for slope, x in zip(self.slopes(*operands), operands[len(self.no_gradient) :])
        ]


@register("_random_pdf_uniform", "random_pdf_uniform")
class UniformDensity(_Density):
    """The density of the uniform distribution from `low` to `high`, or with `is_log` its logarithm.

    The parameters have the leading axes of `sample`.
    """

    inputs = ("sample", "low", "high")

    def is_impossible(self, x: Array, low: Array, high: Array) -> Any:
        return ((x < low) | (x > high)) & ~np.isnan(low + high)

    def log_density(self, x: Array, low: Array, high: Array) -> Any:
        return np.where(np.isnan(x), x, -np.log(high - low))

    def slopes(self, x: Array, low: Array, high: Array) -> Sequence[Any]:
        return 0, 1 / (high - low), 1 / (low - high)


@register("_random_pdf_normal", "random_pdf_normal")
class NormalDensity(_Density):
    """The normal density with mean `mu` and deviation `sigma`, or with `is_log` its logarithm.

    The parameters have the leading axes of `sample`.
    """

    inputs = ("sample", "mu", "sigma")

    def is_impossible(self, x: Array, mu: Array, sigma: Array) -> Any:
        return np.zeros(x.shape, bool)

    def log_density(self, x: Array, mu: Array, sigma: Array) -> Any:
        return -np.square((x - mu) / sigma) / 2 - np.log(sigma * math.sqrt(math.tau))

    def slopes(self, x: Array, mu: Array, sigma: Array) -> Sequence[Any]:
        z = (x - mu) / sigma
        return -z / sigma, z / sigma, (z * z - 1) / sigma


@register("_random_pdf_gamma", "random_pdf_gamma")
class GammaDensity(_Density):
    """The gamma density with shape `alpha` and rate `beta`, or with `is_log` its logarithm.

    The samplers' `beta` is the scale, 1 / rate. The parameters have the leading axes of `sample`.
    """

    inputs = ("sample", "alpha", "beta")

    def log_density(self, x: Array, alpha: Array, beta: Array) -> Any:
        return alpha * np.log(beta) + _times_log(alpha - 1, x) - beta * x - gammaln(alpha)

    def slopes(self, x: Array, alpha: Array, beta: Array) -> Sequence[Any]:
        return _ratio(alpha - 1, x) - beta, np.log(beta * x) - digamma(alpha), alpha / beta - x


@register("_random_pdf_exponential", "random_pdf_exponential")
class ExponentialDensity(_Density):
    """The exponential density with rate `lam`, or with `is_log` its logarithm.

    `lam` has the leading axes of `sample`.
    """

    inputs = ("sample", "lam")

    def log_density(self, x: Array, lam: Array) -> Any:
        return np.log(lam) - lam * x

    def slopes(self, x: Array, lam: Array) -> Sequence[Any]:
        return -lam, 1 / lam - x


@register("_random_pdf_poisson", "random_pdf_poisson")
class PoissonDensity(_Density):
    """The Poisson probability with mean `lam`, or with `is_log` its logarithm.

    `lam` has the leading axes of `sample`.
    """

    inputs = ("sample", "lam")
    no_gradient = ("sample",)

    def log_density(self, x: Array, lam: Array) -> Any:
        return _times_log(x, lam) - lam - gammaln(x + 1)

    def slopes(self, x: Array, lam: Array) -> Sequence[Any]:
        return [_ratio(x, lam) - 1]


@register("_random_pdf_negative_binomial", "random_pdf_negative_binomial")
class NegativeBinomialDensity(_Density):
    """The probability of `sample` failures before `k` successes of probability `p` each.

    `is_log` gives its logarithm. The parameters have the leading axes of `sample`.
    """

    inputs = ("sample", "k", "p")
    no_gradient = ("sample",)

    def log_density(self, x: Array, k: Array, p: Array) -> Any:
        orders = gammaln(x + k) - gammaln(x + 1) - gammaln(k)
        return orders + k * np.log(p) + _times_log(x, 1 - p)

    def slopes(self, x: Array, k: Array, p: Array) -> Sequence[Any]:
        return digamma(x + k) - digamma(k) + np.log(p), k / p - _ratio(x, 1 - p)


@register("_random_pdf_generalized_negative_binomial", "random_pdf_generalized_negative_binomial")
class GeneralizedNegativeBinomialDensity(_Density):
    """The negative binomial probability with mean `mu` and dispersion `alpha`.

    `is_log` gives its logarithm. The parameters have the leading axes of `sample`.
    """

    inputs = ("sample", "mu", "alpha")
    no_gradient = ("sample",)

    def log_density(self, x: Array, mu: Array, alpha: Array) -> Any:
        return NegativeBinomialDensity().log_density(x, 1 / alpha, 1 / (1 + mu * alpha))

    def slopes(self, x: Array, mu: Array, alpha: Array) -> Sequence[Any]:
        k, p = 1 / alpha, 1 / (1 + mu * alpha)
        by_k, by_p = NegativeBinomialDensity().slopes(x, k, p)
        return -by_p * p * p * alpha, -by_p * p * p * mu - by_k * k * k


@register("_random_pdf_dirichlet", "random_pdf_dirichlet")
class DirichletDensity(_Density):
    """The Dirichlet density of the vectors along the last axis, or with `is_log` its logarithm.

    `alpha` has the leading axes of `sample`, and its last.
    """

    inputs = ("sample", "alpha")
    event_rank = 1

    def is_impossible(self, x: Array, alpha: Array) -> Any:
        return x.min(-1, initial=0) < 0

    def log_density(self, x: Array, alpha: Array) -> Any:
        return (_times_log(alpha - 1, x) - gammaln(alpha)).sum(-1) + gammaln(alpha.sum(-1))

    def slopes(self, x: Array, alpha: Array) -> Sequence[Any]:
        by_alpha = np.log(x) - digamma(alpha) + digamma(alpha.sum(-1, keepdims=True))
        return _ratio(alpha - 1, x), by_alpha
