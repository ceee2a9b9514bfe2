"""Functions of two operands, either of which may be an array or a number."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from addback.core.errors import BadType
from addback.ndarray.arithmetic import as_array, is_wide
from addback.ndarray.array import NDArray
from addback.ndarray.invoke import call
from addback.ops.python_operators import ARITHMETIC, COMPARISONS, FUNCTIONS, SCALAR_TYPES

_OPERATORS = ARITHMETIC | COMPARISONS | FUNCTIONS


def _function(
    name: str, key: str, of_numbers: Callable[[Any, Any], Any], always_broadcasts: bool = True
) -> Callable[..., Any]:
    names = _OPERATORS[key]

    def function(lhs: Any, rhs: Any, out: NDArray | None = None, req: Any = None) -> Any:
        for operand in (lhs, rhs):
            if not isinstance(operand, (NDArray, *SCALAR_TYPES)):
                kind = type(operand).__name__
                raise BadType(f"{name}: an operand is a {kind}, expected an NDArray or a number")
        if isinstance(lhs, NDArray) and is_wide(rhs, lhs):
            rhs = as_array(rhs, lhs)
        elif isinstance(rhs, NDArray) and is_wide(lhs, rhs):
            lhs = as_array(lhs, rhs)
        if isinstance(lhs, NDArray) and isinstance(rhs, NDArray):
            broadcasts = always_broadcasts or lhs.shape != rhs.shape
            return call(
                NDArray,
                names.broadcast if broadcasts else names.same_shape,
                lhs,
                rhs,
                out=out,
                req=req,
            )
        if isinstance(lhs, NDArray):
            return call(NDArray, names.scalar, lhs, scalar=float(rhs), out=out, req=req)
        if isinstance(rhs, NDArray):
            return call(NDArray, names.reflected, rhs, scalar=float(lhs), out=out, req=req)
        if out is not None or req is not None:
            raise BadType(f"{name}: out and req need an NDArray among the operands")
        result = of_numbers(lhs, rhs)
        return int(result) if isinstance(result, bool) else result

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"`{names.broadcast}` of arrays or numbers. Two numbers give a number."
    return function


def sparse_function(name: str, key: str) -> Callable[..., Any]:
    """The one of `mx.nd.sparse`: on equal shapes it is the operator that keeps arrays sparse."""
    return _function(name, key, getattr(operator, key), always_broadcasts=False)


add = _function("add", "add", operator.add)
subtract = _function("subtract", "sub", operator.sub)
multiply = _function("multiply", "mul", operator.mul)
divide = _function("divide", "truediv", operator.truediv)
true_divide = _function("true_divide", "truediv", operator.truediv)
modulo = _function("modulo", "mod", operator.mod)
_power = _function("power", "pow", operator.pow)
maximum = _function("maximum", "maximum", lambda a, b: b if math.isnan(b) else max(a, b))
minimum = _function("minimum", "minimum", lambda a, b: b if math.isnan(b) else min(a, b))
equal = _function("equal", "eq", operator.eq)
not_equal = _function("not_equal", "ne", operator.ne)
greater = _function("greater", "gt", operator.gt)
greater_equal = _function("greater_equal", "ge", operator.ge)
lesser = _function("lesser", "lt", operator.lt)
lesser_equal = _function("lesser_equal", "le", operator.le)
logical_and = _function("logical_and", "logical_and", lambda a, b: bool(a and b))
logical_or = _function("logical_or", "logical_or", lambda a, b: bool(a or b))
logical_xor = _function("logical_xor", "logical_xor", lambda a, b: bool(a) != bool(b))


def power(base: Any, exp: Any, out: NDArray | None = None, req: Any = None) -> Any:
    """`broadcast_power` of arrays or numbers. Two numbers give a number."""
    return _power(base, exp, out, req)
