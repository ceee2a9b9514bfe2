"""Samples in the shape and dtype of another array."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from addback.core.types import Array
from addback.ops.definitions.random import distributions
from addback.ops.operator import Op
from addback.ops.registry import register


class _RandomLike(Op):
    is_random = True
    same_shape = True
    floats_only = True
    differentiable = False
    shape_only = ("data",)
    draw: ClassVar[Callable[..., Any]]

    def reference(self, data: Array) -> Any:
        return type(self).draw(data.shape, data.dtype, *self.scalar_values())


@register("_random_uniform_like")
class UniformLike(_RandomLike):
    """Uniform samples in [low, high), shaped like x."""

    draw = distributions.uniform
    scalars = ("low", "high")

    low: float = 0.0
    high: float = 1.0


@register("_random_normal_like")
class NormalLike(_RandomLike):
    """Normal samples with mean `loc` and standard deviation `scale`, shaped like x."""

    draw = distributions.normal
    scalars = ("loc", "scale")

    loc: float = 0.0
    scale: float = 1.0


@register("_random_gamma_like")
class GammaLike(_RandomLike):
    """Gamma samples with shape `alpha` and scale `beta`, shaped like x."""

    draw = distributions.gamma
    scalars = ("alpha", "beta")

    alpha: float = 1.0
    beta: float = 1.0


@register("_random_exponential_like")
class ExponentialLike(_RandomLike):
    """Exponential samples with mean 1 / `lam`, shaped like x."""

    draw = distributions.exponential
    scalars = ("lam",)

    lam: float = 1.0


@register("_random_poisson_like")
class PoissonLike(_RandomLike):
    """Poisson samples with mean `lam`, shaped like x."""

    draw = distributions.poisson
    scalars = ("lam",)

    lam: float = 1.0


@register("_random_negative_binomial_like")
class NegativeBinomialLike(_RandomLike):
    """Failures before `k` successes of probability `p`, shaped like x."""

    draw = distributions.negative_binomial
    scalars = ("k", "p")

    k: float = 1.0
    p: float = 1.0


@register("_random_generalized_negative_binomial_like")
class GeneralizedNegativeBinomialLike(_RandomLike):
    """Counts with mean `mu` and variance mu + alpha * mu ** 2, shaped like x."""

    draw = distributions.generalized_negative_binomial
    scalars = ("mu", "alpha")

    mu: float = 1.0
    alpha: float = 1.0
