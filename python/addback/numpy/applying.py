"""Applying operators to the operands of NumPy mode, which are all arrays or all symbols."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from types import NoneType
from typing import Any, TypeAlias, TypeVar

import numpy as np

from addback.core.errors import BadType
from addback.core.memo import Memo
from addback.core.settings import current
from addback.executor.symbol.symbol import Symbol
from addback.ndarray.arithmetic import EXACT, as_array, is_wide
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.recording import run_recorded
from addback.ndarray.autograd.tape import state
from addback.ndarray.invoke import invoke
from addback.numpy.destinations import apply_into, invoke_into, without_defaults
from addback.ops.calling import split_arguments
from addback.ops.definitions.numpy.promotion import Converted
from addback.ops.lowering.cache import shortcut
from addback.ops.operator import Op
from addback.ops.python_operators import SCALAR_TYPES
from addback.ops.registry import find

Operand: TypeAlias = Any  # an `mx.np.ndarray`, or its symbol
Function = TypeVar("Function", bound=Callable[..., Any])

OPERANDS = NDArray, Symbol

_EXACT = (int, str, type, np.dtype, NoneType)
# In front of `parsed_call`, whose keys suit any call but would make a small one 60% slower.
_PARSED: Memo[Op] = Memo(1024)


def kind_of(*operands: Any) -> Any:
    """The class of NumPy mode that these belong to."""
    for x in operands:
        if isinstance(x, OPERANDS):
            if not x._is_numpy:
                raise BadType(f"got a {type(x).__name__} of mx.nd or mx.sym; call as_np_ndarray()")
            return type(x)
    kinds = ", ".join(type(x).__name__ for x in operands) or "nothing"
    raise BadType(f"expected an mx.np.ndarray, got {kinds}; convert it with mx.np.array")


def apply(operator: str, /, *inputs: Operand, **options: Any) -> Any:
    """`options` are the attributes, where None leaves one out, and `out`, `req` and `name`."""
    key: Any = operator, *map(type, inputs), *options.items(), *map(type, options.values())
    try:
        op = _PARSED.get(key)
    except TypeError:  # a list
        return kind_of(*inputs)._apply(operator, *inputs, **options)
    if op is not None:
        results = invoke(key[1], op, inputs)
        return results[0] if len(results) == 1 else results
    kind = kind_of(*inputs)
    if isinstance(options.get("out"), NDArray) and issubclass(kind, NDArray):
        return apply_into(operator, inputs, **options)
    result = kind._apply(operator, *inputs, **options)
    _keep(key, operator, inputs, options)
    return result


def _keep(key: Hashable, operator: str, inputs: Sequence[Any], options: dict[str, Any]) -> None:
    """Parsing takes longer than a small call. Only what equality tells apart is kept."""
    attributes = {name: value for name, value in options.items() if name != "out"}
    values = [y for x in attributes.values() for y in (x if type(x) is tuple else [x])]
    is_exact = all(isinstance(x, _EXACT) or (type(x) is float and abs(x) > 0) for x in values)
    is_plain = options.get("out") is None and not {"req", "name"} & attributes.keys()
    if is_exact and is_plain and all(isinstance(x, NDArray) for x in inputs):
        cls = find(operator)
        if inputs[0]._is_numpy and not cls.is_open:
            _PARSED.keep(key, split_arguments(cls, NDArray, inputs, attributes)[0].literal)


def creates(function: Function) -> Function:
    """For a function that may have no operand. Its first parameter is the class to make.

    `mx.np` and `mx.sym.np` each get it with their own class filled in.
    """
    vars(function)["creates"] = True
    return function


def unary_function(name: str, operator: str, on_numbers: Callable[[Any], Any]) -> Any:
    quickly = shortcut(find(operator)())

    def function(x: Operand, out: Any = None, **kwargs: Any) -> Operand:
        if out is None and not kwargs and not state.recording and getattr(x, "_is_ndarray", False):
            return quickly(current.settings, x)
        if isinstance(x, SCALAR_TYPES):
            return on_numbers(x)
        return apply(operator, x, out=out, **without_defaults(name, kwargs))

    return _named(function, name, f"`numpy.{name}`, for each element.")


def binary_function(name: str, operator: str, reflected: str, on_numbers: Any) -> Any:
    """`operator` takes two operands. With "_scalar" it takes a number second, `reflected` first."""
    forward, backward = quick_method(operator), quick_method(operator, reflected)
    with_arrays = find(operator)()

    def function(x1: Any, x2: Any, out: Any = None, **kwargs: Any) -> Operand:
        if out is None and not kwargs:
            if getattr(x1, "_is_ndarray", False):
                result = forward(x1, x2)
            else:
                result = backward(x2, x1) if getattr(x2, "_is_ndarray", False) else NotImplemented
            if result is not NotImplemented:
                return result
        elif type(x1) is type(x2) is type(out) and not kwargs and getattr(x1, "_is_ndarray", False):
            return invoke_into(with_arrays, (x1, x2), out)
        if isinstance(x1, SCALAR_TYPES) and isinstance(x2, SCALAR_TYPES):
            return on_numbers(x1, x2)
        return apply_binary(operator, reflected, x1, x2, out=out, **without_defaults(name, kwargs))

    return _named(function, name, f"`numpy.{name}`, of operands that broadcast, or with a number.")


def needs_array(number: Any, other: Any) -> bool:
    """Whether a scalar attribute, which is a double, would lose the number's digits or dtype."""
    if not isinstance(other, NDArray):
        return False
    if isinstance(number, bool | np.bool_):
        return other._spec.dtype.kind == "b"
    return abs(float(number)) >= EXACT and is_wide(number, other)


def apply_binary(operator: str, reflected: str, x1: Any, x2: Any, **options: Any) -> Operand:
    for number, other, form in ((x2, x1, operator), (x1, x2, reflected)):
        if not isinstance(number, SCALAR_TYPES):
            continue
        if needs_array(number, other):
            x1, x2 = (as_array(x, other) if x is number else x for x in (x1, x2))
            break
        is_int = not isinstance(number, float | np.floating)
        scalar = int(number) if is_int else float(number)
        return apply(f"{form}_scalar", other, scalar=scalar, is_int=is_int, **options)
    kind = kind_of(x1, x2)
    return apply(operator, kind._operand(x1), kind._operand(x2), **options)


def quick_method(operator: str, reflected: str | None = None, in_place: bool = False) -> Any:
    """`method(array, other)` for `array ? other`, or with `reflected` for `other ? array`.

    It is the hottest path of imperative code, so it is one frame around a shortcut.
    """
    with_array, with_scalar = find(operator)(), find(f"{reflected or operator}_scalar")
    ops = [with_array, *(with_scalar(scalar=0.0, is_int=is_int) for is_int in (True, False))]
    if in_place:
        ops = [Converted(op=op) for op in ops]
    for_int, for_float = (shortcut(ops[0], op, in_place) for op in ops[1:])
    is_symmetric = reflected is None

    def method(self: Any, other: Any) -> Any:
        kind = type(other)
        if not state.recording:
            result = None
            if kind is float:
                result = for_float(current.settings, self, other)
            elif kind is int or (kind is type(self) and is_symmetric):
                result = for_int(current.settings, self, other)
            if result is not None:
                return result
        elif not in_place:
            if kind is type(self) and is_symmetric:
                return run_recorded(kind, with_array, (self, other))[0]
            if kind is float or (kind is int and abs(other) < EXACT):
                return run_recorded(
                    type(self), ops[1 + (kind is float)], (self,), (), None, (other,)
                )[0]
        if not isinstance(other, (NDArray, np.ndarray, list, tuple, *SCALAR_TYPES)):
            return NotImplemented
        operands = (self, other) if is_symmetric else (other, self)
        return apply_binary(operator, reflected or "", *operands, out=self if in_place else None)

    return method


def _named(function: Function, name: str, doc: str) -> Function:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function
