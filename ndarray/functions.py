"""The front end of `mx.nd`: how its functions apply operators, and those that only it has."""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from addback.core.context import Context
from addback.core.errors import BadType, BadValue
from addback.core.settings import current
from addback.ndarray.array import NDArray
from addback.ndarray.autograd.tape import state
from addback.ndarray.control_flow import cond, foreach, while_loop
from addback.ndarray.creation import create, full
from addback.ndarray.images import INTERNAL_FUNCTIONS
from addback.ndarray.invoke import call
from addback.ndarray.updates import UPDATES
from addback.ops.functions.candidates import zipfian_candidates
from addback.ops.functions.front_end import FrontEnd
from addback.ops.lowering.cache import shortcut
from addback.ops.operator import REQUIRED, Op
from addback.ops.registry import find


def bare_default(cls: type[Op]) -> Op | None:
    """The operator for a call with one array and no attribute, if a shortcut can run that.

    Most small calls are such, and need none of the argument handling.
    """
    has_defaults = all(field.default is not REQUIRED for field in cls.fields().values())
    if not has_defaults or cls.variadic or cls.uses_mode or cls.sized_by_values:
        return None
    op = cls()
    is_unary = len(op.input_names()) == 1 == len(op.output_names())
    return op if is_unary and not (op.scalars or op.updates) else None


def _function(operator: str, name: str) -> Callable[..., Any]:
    default = bare_default(find(operator))
    quickly = default and shortcut(default)

    def function(*args: Any, **kwargs: Any) -> Any:
        is_bare = not kwargs and len(args) == 1 and type(args[0]) is NDArray
        if quickly and is_bare and not state.recording:
            return quickly(current.settings, args[0])
        return call(NDArray, operator, *args, **kwargs)

    return function


def _draw(
    operator: str,
    parameters: tuple[Any, ...],
    /,
    shape: Any = None,
    dtype: Any = None,
    ctx: Context | None = None,
    out: NDArray | None = None,
    **kwargs: Any,
) -> NDArray:
    if shape is None and isinstance(out, NDArray) and not isinstance(parameters[0], NDArray):
        shape = out.shape
    return create(operator, ctx, *parameters, shape=shape, dtype=dtype, out=out, **kwargs)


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
    options = {"shape": shape, "get_prob": get_prob, "dtype": dtype}
    return call(NDArray, "_sample_multinomial", data, out=out, **options, **kwargs)


def rand_zipfian(
    true_classes: NDArray, num_sampled: int, range_max: int, ctx: Context | None = None
) -> Any:
    """Draws `num_sampled` classes below `range_max`, with replacement, for a sampled softmax.

    Class k has the probability log((k + 2) / (k + 1)) / log(range_max + 1). Returns the classes,
    and how often each of `true_classes` and each drawn class is expected among them.
    """
    return zipfian_candidates(FRONT_END, true_classes, num_sampled, range_max, ctx=ctx)


def histogram(a: NDArray, bins: Any = 10, range: Any = None) -> Any:
    """The counts of `a`'s elements in bins, and the edges of the bins.

    `bins` is an array of edges, or the number of equal bins in `range`. The counts are int64, but
    without either edges or a `range`, the bins span the data and both results are float32.
    """
    if isinstance(bins, NDArray):
        return call(NDArray, "_histogram", a, bins)
    if not isinstance(bins, Integral):
        raise BadValue(f"histogram: bins is {bins!r}, expected an integer or an NDArray")
    if range is not None:
        return call(NDArray, "_histogram", a, bin_cnt=bins, range=range)
    a = a if np.dtype(a.dtype).kind == "f" else a.astype("float64")
    ends = (a.min().item(), a.max().item()) if a.size else (0, 1)
    return tuple(result.astype("float32") for result in histogram(a, bins, ends))


def onehot_encode(indices: NDArray, out: NDArray) -> Any:
    """Fills the matrix `out` with zeros, but for out[i, indices[i]] = 1, and returns it."""
    return call(NDArray, "_onehot_encode", indices, out, out=out)


def _set_value(src: float, out: NDArray) -> NDArray:
    """Fills `out` with the number `src`, and returns it."""
    return full(None, src, out=out)


def isnan(data: NDArray) -> NDArray:
    """1 where `data` is NaN, else 0."""
    result: NDArray = data != data
    return result


def isinf(data: NDArray) -> NDArray:
    """1 where `data` is infinite, else 0."""
    result: NDArray = abs(data) == math.inf
    return result


def isfinite(data: NDArray) -> NDArray:
    """1 where `data` is neither infinite nor NaN, else 0."""
    result: NDArray = abs(data) < math.inf
    return result


FRONT_END = FrontEnd(
    operand=NDArray,
    function=_function,
    keywords=("out", "req", "name"),
    draw=_draw,
    mixing_error=BadType,
    numpy="addback.",
    own_functions={
        "contrib": [cond, foreach, while_loop, isfinite, isinf, isnan, rand_zipfian, *UPDATES],
        "random": [multinomial],
        "_internal": [*INTERNAL_FUNCTIONS, _set_value],
    },
)
