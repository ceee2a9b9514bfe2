"""Samples from distributions with real parameters."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from addback.core.errors import MXNetError
from addback.core.types import FLOAT32, Array, DType, Shape
from addback.ops.definitions.random import distributions
from addback.ops.definitions.shape.creation import Source
from addback.ops.operator import Op
from addback.ops.registry import register


def _float_dtype(dtype: DType | None) -> DType:
    if dtype is not None and dtype.kind != "f":
        raise MXNetError(f"dtype is {dtype}, expected float16, float32 or float64")
    return FLOAT32 if dtype is None else dtype


class _Random(Source):
    """Draws with attributes as parameters. They come before `shape`, so subclasses declare it."""

    is_random = True
    draw: ClassVar[Callable[..., Any]]

    def infer_shape(self) -> Shape:
        shape: Shape | None = vars(self).get("shape")
        return shape or ()

    def infer_dtype(self) -> DType:
        return _float_dtype(super().infer_dtype())

    def reference(self) -> Any:
        return type(self).draw(self.infer_shape(), self.infer_dtype(), *self.scalar_values())


class _Sample(Op):
    """Draws an array of `shape` for each element of the inputs, which are the parameters."""

    is_random = True
    differentiable = False
    draw: ClassVar[Callable[..., Any]]

    shape: tuple[int, ...] = ()
    dtype: DType | None = None

    def parameter_shapes(self, first: Shape) -> Mapping[str, Shape]:
        return dict.fromkeys(self.inputs, first)

    def infer_shape(self, *shapes: Shape) -> Shape:
        return shapes[0] + self.shape

    def infer_dtype(self, *dtypes: DType) -> DType:
        return _float_dtype(self.dtype)

    def reference(self, *arrays: Array) -> Any:
        padded = arrays[0].shape + (1,) * len(self.shape)
        parameters = (array.astype(np.float64).reshape(padded) for array in arrays)
        return type(self).draw(arrays[0].shape + self.shape, self.infer_dtype(), *parameters)


@register("_random_uniform", "random_uniform", "uniform")
class RandomUniform(_Random):
    """Uniform samples in [low, high)."""

    draw = distributions.uniform
    scalars = ("low", "high")

    low: float = 0.0
    high: float = 1.0
    shape: tuple[int, ...] | None = None
    ctx: str = ""
    dtype: DType | None = None


@register("_sample_uniform", "sample_uniform")
class SampleUniform(_Sample):
    """Uniform samples in [low, high), `shape` for each element."""

    draw = distributions.uniform
    inputs = ("low", "high")


@register("_random_normal", "random_normal", "normal")
class RandomNormal(_Random):
    """Normal samples with mean `loc` and standard deviation `scale`."""

    draw = distributions.normal
    scalars = ("loc", "scale")

    loc: float = 0.0
    scale: float = 1.0
    shape: tuple[int, ...] | None = None
    ctx: str = ""
    dtype: DType | None = None


@register("_sample_normal", "sample_normal")
class SampleNormal(_Sample):
    """Normal samples with mean `mu` and standard deviation `sigma`, `shape` for each element."""

    draw = distributions.normal
    inputs = ("mu", "sigma")


@register("_random_gamma", "random_gamma")
class RandomGamma(_Random):
    """Gamma samples with shape `alpha` and scale `beta`."""

    draw = distributions.gamma
    scalars = ("alpha", "beta")

    alpha: float = 1.0
    beta: float = 1.0
    shape: tuple[int, ...] | None = None
    ctx: str = ""
    dtype: DType | None = None


@register("_sample_gamma", "sample_gamma")
class SampleGamma(_Sample):
    """Gamma samples with shape `alpha` and scale `beta`, `shape` for each element."""

    draw = distributions.gamma
    inputs = ("alpha", "beta")


@register("_random_exponential", "random_exponential")
class RandomExponential(_Random):
    """Exponential samples with mean 1 / `lam`."""

    draw = distributions.exponential
    scalars = ("lam",)

    lam: float = 1.0
    shape: tuple[int, ...] | None = None
    ctx: str = ""
    dtype: DType | None = None


@register("_sample_exponential", "sample_exponential")
class SampleExponential(_Sample):
    """Exponential samples with mean 1 / `lam`, `shape` for each element."""

    draw = distributions.exponential
    inputs = ("lam",)


@register("_random_poisson", "random_poisson")
class RandomPoisson(_Random):
    """Poisson samples with mean `lam`."""

    draw = distributions.poisson
    scalars = ("lam",)

    lam: float = 1.0
    shape: tuple[int, ...] | None = None
    ctx: str = ""
    dtype: DType | None = None


@register("_sample_poisson", "sample_poisson")
class SamplePoisson(_Sample):
    """Poisson samples with mean `lam`, `shape` for each element."""

    draw = distributions.poisson
    inputs = ("lam",)


@register("_random_negative_binomial", "random_negative_binomial")
class RandomNegativeBinomial(_Random):
    """Failures before `k` successes of probability `p`."""

    draw = distributions.negative_binomial
    scalars = ("k", "p")

    k: float = 1.0
    p: float = 1.0
    shape: tuple[int, ...] | None = None
    ctx: str = ""
    dtype: DType | None = None


@register("_sample_negative_binomial", "sample_negative_binomial")
class SampleNegativeBinomial(_Sample):
    """Failures before `k` successes of probability `p`, `shape` for each element."""

    draw = distributions.negative_binomial
    inputs = ("k", "p")


@register("_random_generalized_negative_binomial", "random_generalized_negative_binomial")
class RandomGeneralizedNegativeBinomial(_Random):
    """Counts with mean `mu` and variance mu + alpha * mu ** 2."""

    draw = distributions.generalized_negative_binomial
    scalars = ("mu", "alpha")

    mu: float = 1.0
    alpha: float = 1.0
    shape: tuple[int, ...] | None = None
    ctx: str = ""
    dtype: DType | None = None


@register("_sample_generalized_negative_binomial", "sample_generalized_negative_binomial")
class SampleGeneralizedNegativeBinomial(_Sample):
    """Counts with mean `mu` and variance mu + alpha * mu ** 2, `shape` for each element."""

    draw = distributions.generalized_negative_binomial
    inputs = ("mu", "alpha")
