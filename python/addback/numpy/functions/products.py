"""Products of vectors, matrices and tensors."""

from __future__ import annotations

from string import ascii_lowercase, ascii_uppercase
from typing import Any

import numpy as np

from addback.core.errors import BadType, BadValue
from addback.core.settings import current
from addback.ndarray.autograd.recording import run_recorded
from addback.ndarray.autograd.tape import state
from addback.numpy.applying import Operand, apply, apply_binary, kind_of
from addback.ops.lowering.cache import shortcut
from addback.ops.python_operators import SCALAR_TYPES
from addback.ops.registry import find

__all__ = ["dot", "einsum", "inner", "matmul", "outer", "tensordot", "vdot"]

_LETTERS = ascii_uppercase + ascii_lowercase


def _operands(*values: Any) -> list[Operand]:
    kind = kind_of(*values)
    return [x if type(x) is kind else kind._operand(x) for x in values]


def _product(operator: str, scales: bool) -> Any:
    """With `scales`, an operand may be a number."""
    op = find(operator)()
    quickly = shortcut(op)

    def product(a: Any, b: Any, out: Any, options: dict[str, Any]) -> Operand:
        if out is None and not options and type(a) is type(b) and getattr(a, "_is_ndarray", False):
            if state.recording:
                return run_recorded(type(a), op, (a, b))[0]
            return quickly(current.settings, a, b)
        if scales and (isinstance(a, SCALAR_TYPES) or isinstance(b, SCALAR_TYPES)):
            return apply_binary("_npi_multiply", "_npi_multiply", a, b, out=out, **options)
        return apply(operator, *_operands(a, b), out=out, **options)

    return product


_dot, _matmul = _product("_np_dot", scales=True), _product("_npi_matmul", scales=False)


def dot(a: Operand, b: Operand, out: Any = None, **kwargs: Any) -> Operand:
    """The sum over the last axis of `a` and the last but one of `b`, or its only one."""
    return _dot(a, b, out, kwargs)


def matmul(a: Operand, b: Operand, out: Any = None, **kwargs: Any) -> Operand:
    """`a @ b`, for vectors or for stacks of matrices that broadcast."""
    return _matmul(a, b, out, kwargs)


def tensordot(a: Operand, b: Operand, axes: Any = 2, **kwargs: Any) -> Operand:
    """The sum over the last `axes` axes of `a` and the first of `b`, or over a pair of lists."""
    if isinstance(axes, int | np.integer):
        return apply("_npi_tensordot_int_axes", *_operands(a, b), axes=axes, **kwargs)
    if not hasattr(axes, "__len__") or len(axes) != 2:
        raise BadValue(f"axes is {axes!r}, expected a count, or the axes of a and those of b")
    left, right = (tuple(x) if hasattr(x, "__len__") else (x,) for x in axes)
    options = {"a_axes_summed": left, "b_axes_summed": right}
    return apply("_npi_tensordot", *_operands(a, b), **options, **kwargs)


def inner(a: Operand, b: Operand, **kwargs: Any) -> Operand:
    """The sum over the last axes of both."""
    return tensordot(a, b, (-1, -1), **kwargs)


def outer(a: Operand, b: Operand, out: Any = None, **kwargs: Any) -> Operand:
    """The matrix with the product of each element of `a` and each of `b`."""
    a, b = (x.reshape(-1) for x in _operands(a, b))
    return tensordot(a, b, 0, out=out, **kwargs)


def vdot(a: Operand, b: Operand, **kwargs: Any) -> Operand:
    """The dot product of the two flat arrays."""
    a, b = (x.reshape(-1) for x in _operands(a, b))
    return tensordot(a, b, 1, **kwargs)


def einsum(*operands: Any, out: Any = None, optimize: Any = False, **kwargs: Any) -> Operand:
    """The sum of products that subscripts describe, as in `einsum("ij,jk->ik", a, b)`.

    Or each array is followed by a list of numbers for its axes, and the output's list comes last.
    The order of the products is always optimized.
    """
    if len(operands) < 2:
        raise BadType("einsum takes subscripts and at least one operand")
    subscripts, arrays = operands[0], operands[1:]
    if not isinstance(subscripts, str):
        subscripts, arrays = ",".join(map(_spelled, operands[1::2])), operands[:-1:2]
        subscripts += f"->{_spelled(operands[-1])}" if len(operands) % 2 else ""
    options = {"subscripts": subscripts, "optimize": int(bool(optimize)), "out": out}
    return apply("_npi_einsum", *_operands(*arrays), **options, **kwargs)


def _spelled(axes: Any) -> str:
    is_list = isinstance(axes, list | tuple | range)
    if not is_list or not all(x is ... or x in range(len(_LETTERS)) for x in axes):
        raise BadValue(f"subscripts are {axes!r}, expected a list of numbers below 52 and ...")
    return "".join("..." if x is ... else _LETTERS[x] for x in axes)
