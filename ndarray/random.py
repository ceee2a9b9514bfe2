"""`mx.nd.random`: arrays of random numbers.

A distribution's parameters are all numbers, which gives one array of `shape`, or all arrays, which
gives `shape` samples for each of their elements. Every function takes `out` and `req`.
"""

from __future__ import annotations

from typing import Any

from addback.core.context import Context
from addback.core.errors import BadType, BadValue
from addback.ndarray.array import NDArray
from addback.ndarray.creation import create
from addback.ndarray.functions import namespace
from addback.ndarray.invoke import call
from addback.ops.calling import operator_names

__all__ = [
    "exponential",
    "gamma",
    "generalized_negative_binomial",
    "multinomial",
    "negative_binomial",
    "normal",
    "poisson",
    "randint",
    "randn",
    "shuffle",
    "uniform",
]
__all__ += [name for name in operator_names("_random_") if name.endswith("_like")]

__getattr__, __dir__ = namespace(globals(), "_random_")


def uniform(
    low: Any = 0,
    high: Any = 1,
    shape: Any = None,
    dtype: Any = None,
    ctx: Context | None = None,
    out: NDArray | None = None,
    **kwargs: Any,
) -> NDArray:
    """Uniform samples in [low, high)."""
    return _draw("uniform", [low, high], shape, dtype, ctx, out, kwargs)


def normal(
    loc: Any = 0,
    scale: Any = 1,
    shape: Any = None,
    dtype: Any = None,
    ctx: Context | None = None,
    out: NDArray | None = None,
    **kwargs: Any,
) -> NDArray:
    """Normal samples with mean `loc` and standard deviation `scale`."""
    return _draw("normal", [loc, scale], shape, dtype, ctx, out, kwargs)


def poisson(
    lam: Any = 1,
    shape: Any = None,
    dtype: Any = None,
    ctx: Context | None = None,
    out: NDArray | None = None,
    **kwargs: Any,
) -> NDArray:
    """Poisson samples with mean `lam`."""
    return _draw("poisson", [lam], shape, dtype, ctx, out, kwargs)


def exponential(
    scale: Any = 1,
    shape: Any = None,
    dtype: Any = None,
    ctx: Context | None = None,
    out: NDArray | None = None,
    **kwargs: Any,
) -> NDArray:
    """Exponential samples with mean `scale`."""
    if not isinstance(scale, NDArray) and not scale > 0:
        raise BadValue(f"exponential: scale is {scale}, expected a positive number")
    return _draw("exponential", [1 / scale], shape, dtype, ctx, out, kwargs)


def gamma(
    alpha: Any = 1,
    beta: Any = 1,
    shape: Any = None,
    dtype: Any = None,
    ctx: Context | None = None,
    out: NDArray | None = None,
    **kwargs: Any,
) -> NDArray:
    """Gamma samples with shape `alpha` and scale `beta`."""
    return _draw("gamma", [alpha, beta], shape, dtype, ctx, out, kwargs)


def negative_binomial(
    k: Any = 1,
    p: Any = 1,
    shape: Any = None,
    dtype: Any = None,
    ctx: Context | None = None,
    out: NDArray | None = None,
    **kwargs: Any,
) -> NDArray:
    """Counts of failures before `k` successes of probability `p`."""
    return _draw("negative_binomial", [k, p], shape, dtype, ctx, out, kwargs)


def generalized_negative_binomial(
    mu: Any = 1,
    alpha: Any = 1,
    shape: Any = None,
    dtype: Any = None,
    ctx: Context | None = None,
    out: NDArray | None = None,
    **kwargs: Any,
) -> NDArray:
    """Counts with mean `mu` and variance mu + alpha * mu ** 2."""
    return _draw("generalized_negative_binomial", [mu, alpha], shape, dtype, ctx, out, kwargs)


def randint(
    low: int,
    high: int,
    shape: Any = None,
    dtype: Any = None,
    ctx: Context | None = None,
    out: NDArray | None = None,
    **kwargs: Any,
) -> NDArray:
    """Integers in [low, high), as int32 by default. The limits are numbers."""
    return _draw("randint", [low, high], shape, dtype, ctx, out, kwargs)


def randn(*shape: int, **kwargs: Any) -> NDArray:
    """`normal`, with the shape given as separate sizes."""
    return normal(shape=shape or None, **kwargs)


def multinomial(
    data: NDArray,
    shape: Any = None,
    get_prob: bool = False,
    out: Any = None,
    dtype: Any = "int32",
    **kwargs: Any,
) -> Any:
    """Indices drawn with the probabilities along the last axis, `shape` for each distribution.

    With `get_prob`, a list of the indices and their log probabilities.
    """
    return call(
        NDArray,
        "_sample_multinomial",
        data,
        shape=shape,
        get_prob=get_prob,
        dtype=dtype,
        out=out,
        **kwargs,
    )


def shuffle(data: NDArray, **kwargs: Any) -> NDArray:
    """A copy with the first axis in random order."""
    result: NDArray = call(NDArray, "_shuffle", data, **kwargs)
    return result


def _draw(
    name: str,
    parameters: list[Any],
    shape: Any,
    dtype: Any,
    ctx: Context | None,
    out: NDArray | None,
    kwargs: dict[str, Any],
) -> NDArray:
    arrays = sum(isinstance(parameter, NDArray) for parameter in parameters)
    if arrays == 0:
        if shape is None and isinstance(out, NDArray):
            shape = out.shape
        return create(
            f"_random_{name}", ctx, *parameters, shape=shape, dtype=dtype, out=out, **kwargs
        )
    if arrays < len(parameters):
        raise BadType(f"{name}: the parameters must be all numbers or all NDArrays")
    return create(f"_sample_{name}", ctx, *parameters, shape=shape, dtype=dtype, out=out, **kwargs)
