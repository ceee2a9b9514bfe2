"""The operators behind Python's operators and the fluent methods, for NDArray and Symbol alike."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

SCALAR_TYPES = (int, float, np.integer, np.floating, np.bool_)


class Binary(NamedTuple):
    """The operators for each pairing of operands."""

    same_shape: str  # x ? y, as Symbol spells it
    broadcast: str  # x ? y, as NDArray spells it
    scalar: str  # x ? 2
    reflected: str  # 2 ? x


# Keys are the names of special methods, without their underscores.
ARITHMETIC = {
    "add": Binary("elemwise_add", "broadcast_add", "_plus_scalar", "_plus_scalar"),
    "sub": Binary("elemwise_sub", "broadcast_sub", "_minus_scalar", "_rminus_scalar"),
    "mul": Binary("elemwise_mul", "broadcast_mul", "_mul_scalar", "_mul_scalar"),
    "truediv": Binary("elemwise_div", "broadcast_div", "_div_scalar", "_rdiv_scalar"),
    "mod": Binary("_mod", "broadcast_mod", "_mod_scalar", "_rmod_scalar"),
    "pow": Binary("_power", "broadcast_power", "_power_scalar", "_rpower_scalar"),
}


def _named(name: str, mirror: str | None = None) -> Binary:
    return Binary(f"_{name}", f"broadcast_{name}", f"_{name}_scalar", f"_{mirror or name}_scalar")


COMPARISONS = {
    "eq": _named("equal"),
    "ne": _named("not_equal"),
    "gt": _named("greater", "lesser"),
    "ge": _named("greater_equal", "lesser_equal"),
    "lt": _named("lesser", "greater"),
    "le": _named("lesser_equal", "greater_equal"),
}

# Functions of two operands for which Python has no operator.
FUNCTIONS = {
    name: _named(name)
    for name in ("maximum", "minimum", "hypot", "logical_and", "logical_or", "logical_xor")
}


def split_attributes(indices_or_sections: Any) -> dict[str, Any]:
    """The attributes of `_split_v2` for a number of sections, or for the indices to cut at."""
    if np.iterable(indices_or_sections):
        return {"indices": (0, *indices_or_sections)}
    return {"indices": (), "sections": indices_or_sections}


# `x.NAME(...)` means `NAME(x, ...)`.
FLUENT_METHODS = """
    abs arccos arccosh arcsin arcsinh arctan arctanh argmax argmax_channel argmin argsort
    broadcast_axes broadcast_like broadcast_to cbrt ceil clip cos cosh degrees depth_to_space diag
    exp expand_dims expm1 fix flatten flip floor log log10 log1p log2 log_softmax max mean min
    nanprod nansum norm one_hot ones_like pad pick prod radians rcbrt reciprocal relu repeat
    reshape_like rint round rsqrt shape_array sigmoid sign sin sinh size_array slice slice_axis
    slice_like softmax softmin sort space_to_depth split sqrt square squeeze sum swapaxes
    take tan tanh tile topk transpose trunc zeros_like
""".split()  # noqa: SIM905


def add_fluent_methods(cls: type, call: Callable[..., Any], doc: str) -> None:
    """Give `cls` each fluent method that it lacks, as `call(NAME, self, ...)`.

    `doc` is their docstring, with `{}` for the name.
    """

    def fluent(name: str) -> Callable[..., Any]:
        def method(self: Any, *args: Any, **kwargs: Any) -> Any:
            return call(name, self, *args, **kwargs)

        method.__name__, method.__qualname__ = name, f"{cls.__name__}.{name}"
        method.__module__, method.__doc__ = cls.__module__, doc.format(name)
        return method

    for name in FLUENT_METHODS:
        if not hasattr(cls, name):
            setattr(cls, name, fluent(name))
