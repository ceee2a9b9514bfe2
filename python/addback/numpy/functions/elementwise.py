"""Functions of each element, or of each pair of elements."""

from __future__ import annotations

import numpy as np

from addback.numpy.applying import binary_function, unary_function

_UNARY = """
    absolute arccos arccosh arcsin arcsinh arctan arctanh cbrt ceil cos cosh degrees exp expm1 fix
    floor log log10 log1p log2 negative radians sign sin sinh sqrt square tan tanh trunc
""".split()  # noqa: SIM905

# Each with the operator that has its operands swapped.
BINARY = {
    **{x: x for x in ("add", "multiply", "maximum", "minimum", "hypot", "equal", "not_equal")},
    **{x: x for x in ("logical_and", "logical_or", "logical_xor")},
    **{x: f"r{x}" for x in ("subtract", "true_divide", "mod", "power")},
    "greater": "less",
    "greater_equal": "less_equal",
    "less": "greater",
    "less_equal": "greater_equal",
}

_ALIASES = {
    "abs": "absolute",
    "deg2rad": "radians",
    "divide": "true_divide",
    "rad2deg": "degrees",
    "remainder": "mod",
}

_made = {x: unary_function(x, f"_npi_{x}", getattr(np, x)) for x in _UNARY}
_made |= {
    x: binary_function(x, f"_npi_{x}", f"_npi_{y}", getattr(np, x)) for x, y in BINARY.items()
}
_made |= {alias: _made[name] for alias, name in _ALIASES.items()}
globals().update(_made)

__all__ = [*_made]
