"""The front end of `mx.sym`: how its functions apply operators, and those that only it has."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Integral
from typing import Any

from addback.core.errors import BadType, BadValue
from addback.executor.symbol.control_flow import cond, foreach, while_loop
from addback.executor.symbol.symbol import Symbol, apply, apply_binary
from addback.ops.functions.candidates import zipfian_candidates
from addback.ops.functions.front_end import FrontEnd
from addback.ops.python_operators import SCALAR_TYPES, Binary


def _function(operator: str, name: str) -> Callable[..., Symbol]:
    return lambda *args, **kwargs: apply(operator, args, kwargs, name.lower())


def _draw(
    operator: str,
    parameters: tuple[Any, ...],
    /,
    shape: Any = None,
    dtype: Any = None,
    **kwargs: Any,
) -> Symbol:
    return apply(operator, parameters, {"shape": shape, "dtype": dtype, **kwargs})


def multinomial(
    data: Symbol, shape: Any = None, get_prob: bool = True, dtype: Any = "int32", **kwargs: Any
) -> Symbol:
    """Indices drawn by the probabilities on `data`'s last axis, and their log probabilities
    unless `get_prob` is false."""
    options = {"shape": shape, "get_prob": get_prob, "dtype": dtype}
    return apply("_sample_multinomial", (data,), options | kwargs)


def rand_zipfian(true_classes: Symbol, num_sampled: int, range_max: int) -> Any:
    """Draws `num_sampled` classes below `range_max`, with replacement, for a sampled softmax.

    Class k has the probability log((k + 2) / (k + 1)) / log(range_max + 1). Returns the classes,
    and how often each of `true_classes` and each drawn class is expected among them.
    """
    return zipfian_candidates(FRONT_END, true_classes, num_sampled, range_max)


def histogram(a: Symbol, bins: Any = 10, range: Any = None, **kwargs: Any) -> Symbol:
    """The int64 counts of `a`'s elements in bins, and the edges of the bins.

    `bins` is a symbol of edges, or the number of equal bins in `range`.
    """
    if isinstance(bins, Symbol):
        return apply("_histogram", (a, bins), kwargs)
    if not isinstance(bins, Integral) or range is None:
        raise BadValue("histogram takes a symbol as bins, or an integer together with a range")
    return apply("_histogram", (a,), {"bin_cnt": bins, "range": range, **kwargs})


FRONT_END = FrontEnd(
    operand=Symbol,
    function=_function,
    keywords=("name", "attr"),
    draw=_draw,
    mixing_error=BadValue,
    numpy="addback.symbol.",
    own_functions={"contrib": [cond, foreach, rand_zipfian, while_loop], "random": [multinomial]},
)


def binary_function(
    name: str, operators: Binary, on_numbers: Callable[[Any, Any], Any]
) -> Callable[[Any, Any], Any]:
    """A function of two operands, each of which is a symbol or a number."""

    def function(left: Any, right: Any) -> Any:
        if isinstance(left, SCALAR_TYPES) and isinstance(right, SCALAR_TYPES):
            return on_numbers(left, right)
        result = apply_binary(operators, left, right)
        if result is NotImplemented:
            kinds = f"{type(left).__name__} and {type(right).__name__}"
            raise BadType(f"{name} takes symbols and numbers, got {kinds}")
        return result

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"The elementwise {name} of two symbols of one shape, or with a number."
    return function
