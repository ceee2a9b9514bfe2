"""Functions of each element, or of each pair of elements."""

from __future__ import annotations

import math
from functools import wraps
from typing import Any

import numpy as np

from addback.core.errors import BadType, BadValue
from addback.ndarray.arithmetic import EXACT, as_array
from addback.ndarray.array import NDArray
from addback.numpy.applying import (
    Operand,
    apply,
    binary_function,
    kind_of,
    needs_array,
    unary_function,
)
from addback.ops.python_operators import SCALAR_TYPES

_UNARY = """
    absolute arccos arccosh arcsin arcsinh arctan arctanh cbrt ceil cos cosh degrees exp expm1 fix
    floor log log10 log1p log2 negative radians sign sin sinh sqrt square tan tanh trunc
    bitwise_not logical_not reciprocal rint
""".split()  # noqa: SIM905

# Each with the operator that has its operands swapped.
BINARY = {
    **{x: x for x in ("add", "multiply", "maximum", "minimum", "hypot", "equal", "not_equal")},
    **{x: x for x in ("logical_and", "logical_or", "logical_xor")},
    **{x: x for x in ("bitwise_and", "bitwise_or", "bitwise_xor", "lcm")},
    **{x: f"r{x}" for x in ("subtract", "true_divide", "mod", "power")},
    **{x: f"r{x}" for x in ("floor_divide", "arctan2", "copysign", "ldexp")},
    "greater": "less",
    "greater_equal": "less_equal",
    "less": "greater",
    "less_equal": "greater_equal",
}

_ALIASES = {
    "abs": "absolute",
    "deg2rad": "radians",
    "divide": "true_divide",
    "fabs": "absolute",
    "invert": "bitwise_not",
    "rad2deg": "degrees",
    "remainder": "mod",
}


def _test_function(name: str) -> Any:
    """As in MXNet, these store their result in booleans alone."""
    plain = unary_function(name, f"_npi_{name}", getattr(np, name))

    @wraps(plain)
    def function(x: Operand, out: Any = None, **kwargs: Any) -> Operand:
        if isinstance(out, NDArray) and out.dtype != np.bool_:
            raise BadType(f"{name}: out is {out.dtype}, expected bool")
        return plain(x, out, **kwargs)

    return function


_made = {x: unary_function(x, f"_npi_{x}", getattr(np, x)) for x in _UNARY}
_made |= {x: _test_function(x) for x in ("isfinite", "isinf", "isnan", "isneginf", "isposinf")}
_made |= {
    x: binary_function(x, f"_npi_{x}", f"_npi_{y}", getattr(np, x)) for x, y in BINARY.items()
}
_made |= {alias: _made[name] for alias, name in _ALIASES.items()}
globals().update(_made)

__all__ = ["around", "clip", "nan_to_num", "round", "round_", "where"]
__all__ += _made


def around(x: Operand, decimals: int = 0, out: Any = None, **kwargs: Any) -> Operand:
    """Each element rounded to so many decimals. Halves go to the even neighbour."""
    if isinstance(x, SCALAR_TYPES):
        return np.around(x, decimals)
    return apply("_npi_around", x, decimals=decimals, out=out, **kwargs)


round = round_ = around


def nan_to_num(
    x: Operand,
    copy: bool = True,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
    **kwargs: Any,
) -> Operand:
    """x with numbers for NaN and the infinities, by default 0 and the dtype's extremes.

    Without `copy`, an array is changed in place.
    """
    if isinstance(x, SCALAR_TYPES):
        return np.nan_to_num(x, nan=nan, posinf=posinf, neginf=neginf)
    if not copy:
        kwargs.setdefault("out", x)
    return apply("_npi_nan_to_num", x, nan=nan, posinf=posinf, neginf=neginf, **kwargs)


def clip(
    a: Operand, a_min: Any = None, a_max: Any = None, out: Any = None, **kwargs: Any
) -> Operand:
    """Each element, kept within bounds that are numbers, operands or None.

    The bounds may also be named `min` and `max`.
    """
    if kwargs:
        a_min, a_max = kwargs.pop("min", a_min), kwargs.pop("max", a_max)
    if a_min is None and a_max is None:
        raise BadValue("clip: a_min and a_max are both None")
    if isinstance(a, SCALAR_TYPES):
        return np.clip(a, a_min, a_max)
    if _is_plain(a_min) and _is_plain(a_max):
        low, high = -math.inf if a_min is None else a_min, math.inf if a_max is None else a_max
        return apply("_npi_clip", a, a_min=low, a_max=high, out=out, **kwargs)
    if a_max is None:
        return _made["maximum"](a, a_min, out, **kwargs)
    raised = a if a_min is None else _made["maximum"](a, a_min)
    return _made["minimum"](raised, a_max, out, **kwargs)


def _is_plain(bound: Any) -> bool:
    """Whether `clip` can take it as an attribute, which is a double and not NaN."""
    return bound is None or (isinstance(bound, SCALAR_TYPES) and -EXACT < float(bound) < EXACT)


def where(condition: Any, x: Any = None, y: Any = None, **kwargs: Any) -> Any:
    """x where `condition` is nonzero, and y elsewhere. Without both, `nonzero(condition)`."""
    if x is None or y is None:
        if x is not y:
            raise BadValue("where: give both x and y, or neither")
        return condition.nonzero()
    kind = type(condition)
    if kind is type(x) and issubclass(kind, NDArray):  # the usual calls, without conversions
        if type(y) is kind:
            return apply("_npi_where", condition, x, y, **kwargs)
        if type(y) is float or (type(y) is int and -EXACT < y < EXACT):
            return apply("_npi_where_rscalar", condition, x, scalar=y, **kwargs)
    if isinstance(condition, SCALAR_TYPES):
        return x if condition else y
    convert = kind_of(condition, x, y)._operand
    condition = convert(condition)
    if not isinstance(x, SCALAR_TYPES):
        if not isinstance(y, SCALAR_TYPES):
            return apply("_npi_where", condition, convert(x), convert(y), **kwargs)
        if needs_array(y, x):
            return where(condition, x, as_array(y, x), **kwargs)
        return apply("_npi_where_rscalar", condition, convert(x), scalar=_number(y), **kwargs)
    if isinstance(y, SCALAR_TYPES):
        return apply("_npi_where_scalar2", condition, x=_number(x), y=_number(y), **kwargs)
    if needs_array(x, y):
        return where(condition, as_array(x, y), y, **kwargs)
    return apply("_npi_where_lscalar", condition, convert(y), scalar=_number(x), **kwargs)


def _number(value: Any) -> float:
    return float(value) if isinstance(value, float | np.floating) else int(value)
