"""Distributions whose parameters are numbers or arrays, which broadcast.

Those that MXNet differentiates are computed from noise and parameters, and so have gradients.
"""

from __future__ import annotations

from typing import Any, ClassVar, Literal

import numpy as np

from addback.core.errors import BadValue
from addback.core.types import FLOAT32, FLOAT64, Array, DType, Shape
from addback.ops.composite import cast
from addback.ops.definitions.numpy.promotion import Promoting
from addback.ops.definitions.shape.creation import check_device_name
from addback.ops.gradient import Namespace
from addback.ops.operator import Op
from addback.ops.registry import find, register

Domain = Literal["> 0", ">= 0", "in [0, 1]"]
Domains = dict[str, Domain | None]


def check_domain(name: str, values: Any, domain: Domain) -> None:
    holds = values > 0 if domain == "> 0" else values >= 0
    if domain == "in [0, 1]":
        holds &= values <= 1
    if not np.all(holds):
        raise BadValue(f"expected {name} {domain}, got {np.extract(~np.array(holds), values)[0]}")


@register("_npi_checked_parameter")
class CheckedParameter(Op):
    """x itself, if it lies in `domain`."""

    is_literal = same_shape = True

    parameter: str
    domain: Domain

    def reference(self, data: Array) -> Any:
        check_domain(self.parameter, data, self.domain)
        return data

    def gradient(self, F: Namespace[Any], grad: Any) -> Any:
        return grad


class _Distribution(Promoting):
    """Each parameter is an attribute, or the next input if that attribute is None."""

    inputs = ("input1", "input2")
    is_random = True
    parameters: ClassVar[Domains]
    sampler: ClassVar[str] = ""  # takes these parameters, as numbers, in this order
    prepends_size: ClassVar[bool] = False

    size: tuple[int, ...] | None = None
    ctx: str | None = None
    dtype: DType = FLOAT32

    def draw(self, *args: Any, **kwargs: Any) -> Any:
        """Given `F`, the output's shape and the parameters as arrays of one dtype, the samples."""
        raise NotImplementedError

    def given(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in self.parameters}

    def input_names(self) -> tuple[str, ...]:
        return self.inputs[: list(self.given().values()).count(None)]

    @property
    def scalars(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(self.parameters) if self.sampler and not self.input_names() else ()

    def validate(self) -> None:
        check_device_name(self.ctx or "")
        for name, value in self.given().items():
            if value is not None and (domain := self.parameters[name]):
                check_domain(name, value, domain)

    def infer_dtype(self, *dtypes: DType) -> DType:
        if self.dtype.kind != "f":
            raise BadValue(f"dtype is {self.dtype}, expected float16, float32 or float64")
        return self.dtype

    def infer_shape(self, *shapes: Shape) -> list[Shape]:
        size = self.size or ()
        try:
            common = np.broadcast_shapes(*shapes)
        except ValueError:
            raise BadValue(f"parameters of shapes {shapes} do not broadcast") from None
        if self.prepends_size or not size:
            return [size + common]
        if len(common) > len(size) or any(
            n not in (1, m) for n, m in zip(common[::-1], size[::-1])
        ):
            raise BadValue(f"parameters of shape {common} do not broadcast to size {size}")
        return [size]

    def expand(self, F: Namespace[Any], *arrays: Any) -> Any:
        (shape,) = self.infer_shape(*(x.shape for x in arrays))
        if self.scalars:
            sampler = getattr(F, self.sampler)
            numbers = dict(zip(find(self.sampler).scalars, self.scalar_values()))
            return sampler(shape=shape, dtype=self.dtype, **numbers)
        dtype = FLOAT64 if FLOAT64 in (self.dtype, *(x.dtype for x in arrays)) else FLOAT32
        rest, operands = iter(arrays), []
        for name, value in self.given().items():
            if value is not None:
                operands.append(F._full(shape=(), value=value, dtype=dtype))
                continue
            x, domain = cast(F, next(rest), dtype), self.parameters[name]
            operands.append(
                F._npi_checked_parameter(x, parameter=name, domain=domain) if domain else x
            )
        return self.draw(F, shape, *operands)


def _spread(F: Namespace[Any], x: Any, shape: Shape) -> Any:
    return (
        x if x.shape == shape else F.broadcast_add(x, F._full(shape=shape, value=0, dtype=x.dtype))
    )


def _waiting_times(F: Namespace[Any], shape: Shape, like: Any) -> Any:
    """Exponential noise with mean 1. Unlike uniform noise, it resolves both tails in float32."""
    return F._random_exponential(shape=shape, dtype=like.dtype)


@register("_npi_uniform")
class Uniform(_Distribution):
    """`np.random.uniform`."""

    parameters: ClassVar[Domains] = {"low": None, "high": None}
    sampler = "_random_uniform"

    low: float | None = 0.0
    high: float | None = 1.0

    def draw(self, F: Namespace[Any], shape: Shape, low: Any, high: Any) -> Any:
        return F._sample_uniform(_spread(F, low, shape), _spread(F, high, shape), dtype=self.dtype)


@register("_npi_uniform_n")
class UniformN(Uniform):
    """`npx.random.uniform_n`."""

    prepends_size = True


@register("_npi_gamma")
class Gamma(_Distribution):
    """`np.random.gamma`."""

    parameters: ClassVar[Domains] = {"shape": "> 0", "scale": "> 0"}
    sampler = "_random_gamma"

    shape: float | None = 1.0
    scale: float | None = 1.0

    def draw(self, F: Namespace[Any], shape: Shape, alpha: Any, scale: Any) -> Any:
        return F._sample_gamma(_spread(F, alpha, shape), _spread(F, scale, shape), dtype=self.dtype)


@register("_npi_beta")
class Beta(_Distribution):
    """`np.random.beta`."""

    parameters: ClassVar[Domains] = {"a": "> 0", "b": "> 0"}

    a: float | None = 1.0
    b: float | None = 1.0

    def draw(self, F: Namespace[Any], shape: Shape, a: Any, b: Any) -> Any:
        """x / (x + y) for two gamma samples, from logarithms, since both may underflow."""

        def log_of_gamma(alpha: Any) -> Any:
            alpha = _spread(F, cast(F, alpha, FLOAT64), shape)
            larger = F._sample_gamma(
                F._plus_scalar(alpha, scalar=1), F.ones_like(alpha), dtype=FLOAT64
            )
            decay = F.elemwise_div(_waiting_times(F, shape, alpha), alpha)
            return F.elemwise_sub(F.log(larger), decay)

        return F.BlockGrad(F.sigmoid(F.elemwise_sub(log_of_gamma(a), log_of_gamma(b))))


class _Located(_Distribution):
    parameters: ClassVar[Domains] = {"loc": None, "scale": ">= 0"}

    loc: float | None = 0.0
    scale: float | None = 1.0

    def noise(self, F: Namespace[Any], shape: Shape, like: Any) -> Any:
        raise NotImplementedError

    def draw(self, F: Namespace[Any], shape: Shape, loc: Any, scale: Any) -> Any:
        return F.broadcast_add(F.broadcast_mul(self.noise(F, shape, loc), scale), loc)


@register("_npi_normal")
class Normal(_Located):
    """`np.random.normal`."""

    sampler = "_random_normal"

    def noise(self, F: Namespace[Any], shape: Shape, like: Any) -> Any:
        return F._random_normal(shape=shape, dtype=like.dtype)


@register("_npi_normal_n")
class NormalN(Normal):
    """`npx.random.normal_n`."""

    prepends_size = True


@register("_npi_gumbel")
class Gumbel(_Located):
    """`np.random.gumbel`."""

    def noise(self, F: Namespace[Any], shape: Shape, like: Any) -> Any:
        return F.negative(F.log(_waiting_times(F, shape, like)))


@register("_npi_logistic")
class Logistic(_Located):
    """`np.random.logistic`."""

    def noise(self, F: Namespace[Any], shape: Shape, like: Any) -> Any:
        return F.log(F.elemwise_div(*(_waiting_times(F, shape, like) for _ in range(2))))


class _Scaled(_Distribution):
    parameters: ClassVar[Domains] = {"scale": ">= 0"}

    scale: float | None = 1.0


@register("_npi_exponential")
class Exponential(_Scaled):
    """`np.random.exponential`."""

    def draw(self, F: Namespace[Any], shape: Shape, scale: Any) -> Any:
        return F.broadcast_mul(_waiting_times(F, shape, scale), scale)


@register("_npi_rayleigh")
class Rayleigh(_Scaled):
    """`np.random.rayleigh`."""

    def draw(self, F: Namespace[Any], shape: Shape, scale: Any) -> Any:
        squares = F._mul_scalar(_waiting_times(F, shape, scale), scalar=2)
        return F.broadcast_mul(F.sqrt(squares), scale)


class _Shaped(_Distribution):
    parameters: ClassVar[Domains] = {"a": "> 0"}

    a: float | None = 1.0


@register("_npi_weibull")
class Weibull(_Shaped):
    """`np.random.weibull`."""

    def draw(self, F: Namespace[Any], shape: Shape, a: Any) -> Any:
        return F.exp(F.broadcast_div(F.log(_waiting_times(F, shape, a)), a))


@register("_npi_pareto")
class Pareto(_Shaped):
    """`np.random.pareto`."""

    def draw(self, F: Namespace[Any], shape: Shape, a: Any) -> Any:
        return F.expm1(F.broadcast_div(_waiting_times(F, shape, a), a))


@register("_npi_powerd")
class Power(_Shaped):
    """`np.random.power`."""

    def draw(self, F: Namespace[Any], shape: Shape, a: Any) -> Any:
        return F.exp(F.negative(F.broadcast_div(_waiting_times(F, shape, a), F.BlockGrad(a))))


@register("_npi_bernoulli")
class Bernoulli(_Distribution):
    """`npx.random.bernoulli`."""

    parameters: ClassVar[Domains] = {"prob": "in [0, 1]", "logit": None}

    prob: float | None
    logit: float | None
    is_logit: bool

    def given(self) -> dict[str, float | None]:
        return {"logit": self.logit} if self.is_logit else {"prob": self.prob}

    def infer_dtype(self, *dtypes: DType) -> DType:
        return self.dtype

    def draw(self, F: Namespace[Any], shape: Shape, x: Any) -> Any:
        noise = F._random_uniform(shape=shape, dtype=x.dtype)
        return F.broadcast_lesser(noise, F.sigmoid(x) if self.is_logit else x)
