"""`mx.sym.random`: symbols that draw new numbers on every run.

A distribution's parameters are all numbers, or all symbols. With symbols, `shape` numbers are
drawn for each of their elements.
"""

from __future__ import annotations

from typing import Any

from addback.core.errors import BadValue
from addback.executor.symbol.functions import operator_function
from addback.executor.symbol.symbol import Symbol, apply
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


def __getattr__(name: str) -> Any:
    return operator_function(globals(), name, "_random_")


def __dir__() -> list[str]:
    return __all__


def _draw(distribution: str, parameters: tuple[Any, ...], /, **kwargs: Any) -> Symbol:
    symbols = [isinstance(parameter, Symbol) for parameter in parameters]
    if any(symbols) != all(symbols):
        raise BadValue(f"{distribution}: the parameters must be all numbers or all symbols")
    return apply(f"_{'sample' if all(symbols) else 'random'}_{distribution}", parameters, kwargs)


def uniform(
    low: Any = 0, high: Any = 1, shape: Any = None, dtype: Any = None, **kwargs: Any
) -> Symbol:
    """Uniform on [low, high)."""
    return _draw("uniform", (low, high), shape=shape, dtype=dtype, **kwargs)


def normal(
    loc: Any = 0, scale: Any = 1, shape: Any = None, dtype: Any = None, **kwargs: Any
) -> Symbol:
    """Normal, with mean `loc` and standard deviation `scale`."""
    return _draw("normal", (loc, scale), shape=shape, dtype=dtype, **kwargs)


def randn(*shape: int, **kwargs: Any) -> Symbol:
    """`normal`, with the sizes given one by one."""
    return normal(shape=shape, **kwargs)


def poisson(lam: Any = 1, shape: Any = None, dtype: Any = None, **kwargs: Any) -> Symbol:
    """Poisson, with mean `lam`."""
    return _draw("poisson", (lam,), shape=shape, dtype=dtype, **kwargs)


def exponential(scale: Any = 1, shape: Any = None, dtype: Any = None, **kwargs: Any) -> Symbol:
    """Exponential, with mean `scale`."""
    if not isinstance(scale, Symbol) and not scale > 0:
        raise BadValue(f"exponential: scale is {scale}, expected a positive number")
    return _draw("exponential", (1.0 / scale,), shape=shape, dtype=dtype, **kwargs)


def gamma(
    alpha: Any = 1, beta: Any = 1, shape: Any = None, dtype: Any = None, **kwargs: Any
) -> Symbol:
    """Gamma, with shape parameter `alpha` and scale `beta`."""
    return _draw("gamma", (alpha, beta), shape=shape, dtype=dtype, **kwargs)


def negative_binomial(
    k: Any = 1, p: Any = 1, shape: Any = None, dtype: Any = None, **kwargs: Any
) -> Symbol:
    """The number of failures before `k` successes, each of probability `p`."""
    return _draw("negative_binomial", (k, p), shape=shape, dtype=dtype, **kwargs)


def generalized_negative_binomial(
    mu: Any = 1, alpha: Any = 1, shape: Any = None, dtype: Any = None, **kwargs: Any
) -> Symbol:
    """Negative binomial, with mean `mu` and variance `mu + alpha * mu**2`."""
    return _draw("generalized_negative_binomial", (mu, alpha), shape=shape, dtype=dtype, **kwargs)


def randint(low: int, high: int, shape: Any = None, dtype: Any = None, **kwargs: Any) -> Symbol:
    """Integers, uniform on [low, high)."""
    return apply("_random_randint", (low, high), {"shape": shape, "dtype": dtype, **kwargs})


def multinomial(
    data: Symbol, shape: Any = None, get_prob: bool = True, dtype: Any = "int32", **kwargs: Any
) -> Symbol:
    """Indices drawn by the probabilities on `data`'s last axis, and their log probabilities
    unless `get_prob` is false."""
    options = {"shape": shape, "get_prob": get_prob, "dtype": dtype}
    return apply("_sample_multinomial", (data,), options | kwargs)


def shuffle(data: Symbol, **kwargs: Any) -> Symbol:
    """`data` in a random order along its first axis."""
    return apply("_shuffle", (data,), kwargs)
