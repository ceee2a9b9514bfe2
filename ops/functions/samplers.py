"""The samplers of `mx.nd.random` and `mx.sym.random`.

Each takes a front end first, which `samplers` fills in. `*rest` is the shape and what follows it
in that front end's `draw`. `multinomial` is not here: its arguments and defaults differ in MXNet.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

from addback.core.errors import BadValue
from addback.ops.functions.front_end import FrontEnd

SAMPLERS_DOC = """Random numbers. A symbol draws new ones on every run.

A distribution's parameters are all numbers, which gives one array of `shape`, or all arrays or
symbols, which gives `shape` samples for each of their elements. In `mx.nd.random`, every function
takes `out` and `req`.
"""

Operand: TypeAlias = Any  # signatures show the front end's own type instead
Sampler: TypeAlias = Callable[..., Any]

_SAMPLERS: list[Sampler] = []


def _sampler(function: Sampler) -> Sampler:
    _SAMPLERS.append(function)
    return function


@_sampler
def uniform(front: FrontEnd, /, low: Any = 0, high: Any = 1, *rest: Any, **kwargs: Any) -> Operand:
    """Uniform samples in [low, high)."""
    return _draw(front, "uniform", (low, high), rest, kwargs)


@_sampler
def normal(front: FrontEnd, /, loc: Any = 0, scale: Any = 1, *rest: Any, **kwargs: Any) -> Operand:
    """Normal samples with mean `loc` and standard deviation `scale`."""
    return _draw(front, "normal", (loc, scale), rest, kwargs)


@_sampler
def randn(front: FrontEnd, /, *shape: int, **kwargs: Any) -> Operand:
    """`normal`, with the shape given as separate sizes."""
    return normal(front, shape=shape or None, **kwargs)


@_sampler
def poisson(front: FrontEnd, /, lam: Any = 1, *rest: Any, **kwargs: Any) -> Operand:
    """Poisson samples with mean `lam`."""
    return _draw(front, "poisson", (lam,), rest, kwargs)


@_sampler
def exponential(front: FrontEnd, /, scale: Any = 1, *rest: Any, **kwargs: Any) -> Operand:
    """Exponential samples with mean `scale`."""
    if not isinstance(scale, front.operand) and not scale > 0:
        raise BadValue(f"exponential: scale is {scale}, expected a positive number")
    return _draw(front, "exponential", (1.0 / scale,), rest, kwargs)


@_sampler
def gamma(front: FrontEnd, /, alpha: Any = 1, beta: Any = 1, *rest: Any, **kwargs: Any) -> Operand:
    """Gamma samples with shape `alpha` and scale `beta`."""
    return _draw(front, "gamma", (alpha, beta), rest, kwargs)


@_sampler
def negative_binomial(
    front: FrontEnd, /, k: Any = 1, p: Any = 1, *rest: Any, **kwargs: Any
) -> Operand:
    """Counts of failures before `k` successes of probability `p`."""
    return _draw(front, "negative_binomial", (k, p), rest, kwargs)


@_sampler
def generalized_negative_binomial(
    front: FrontEnd, /, mu: Any = 1, alpha: Any = 1, *rest: Any, **kwargs: Any
) -> Operand:
    """Counts with mean `mu` and variance mu + alpha * mu ** 2."""
    return _draw(front, "generalized_negative_binomial", (mu, alpha), rest, kwargs)


@_sampler
def randint(front: FrontEnd, /, low: int, high: int, *rest: Any, **kwargs: Any) -> Operand:
    """Integers in [low, high), as int32 by default. The limits are numbers."""
    if isinstance(low, front.operand) or isinstance(high, front.operand):
        raise front.mixing_error("randint: low and high must be numbers")
    return front.draw("_random_randint", (low, high), *rest, **kwargs)


@_sampler
def shuffle(front: FrontEnd, /, data: Operand, **kwargs: Any) -> Operand:
    """A copy with the first axis in random order."""
    return front.function("_shuffle", "_shuffle")(data, **kwargs)


def _draw(
    front: FrontEnd,
    distribution: str,
    parameters: tuple[Any, ...],
    rest: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Operand:
    operands = sum(isinstance(parameter, front.operand) for parameter in parameters)
    if 0 < operands < len(parameters):
        raise front.mixing_error(
            f"{distribution}: the parameters must be all numbers or all {front.operand.__name__}s"
        )
    operator = f"_sample_{distribution}" if operands else f"_random_{distribution}"
    return front.draw(operator, parameters, *rest, **kwargs)


def samplers(front: FrontEnd) -> list[Sampler]:
    """Every sampler, as the users of this front end call it."""
    rest = list(inspect.signature(front.draw).parameters.values())[2:]
    return [_bound(sampler, front, rest) for sampler in _SAMPLERS]


def _bound(sampler: Sampler, front: FrontEnd, rest: list[inspect.Parameter]) -> Sampler:
    operand, parameters = front.operand.__name__, []
    for name, parameter in list(inspect.signature(sampler).parameters.items())[1:]:
        if name == "rest":
            parameters += rest
            break
        is_operand = parameter.annotation == "Operand"
        parameters.append(parameter.replace(annotation=operand) if is_operand else parameter)
    signature = inspect.Signature(parameters, return_annotation=operand)

    def function(*args: Any, **kwargs: Any) -> Any:
        try:
            return sampler(front, *args, **kwargs)
        except TypeError:
            signature.bind(*args, **kwargs)  # Python's own message would count hidden arguments
            raise

    function.__name__ = function.__qualname__ = sampler.__name__
    function.__doc__ = sampler.__doc__
    function.__dict__["__signature__"] = signature
    return function
