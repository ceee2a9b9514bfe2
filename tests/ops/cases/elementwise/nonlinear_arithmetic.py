"""Power, modulo, maximum and minimum."""

import math
import operator

import numpy as np

from .. import ALL, Case, Input, given

SIGNED = ("int8", "int32", "int64")
# Away from ties and from whole quotients, where the derivatives jump.
LHS, RHS = Input(values=[[1.25, 3.5], [4.5, 1.5]]), Input(values=[[2.0, 1.5], [2.0, 2.75]])
ROW = Input(values=[2.0, 2.75])
# Python's own arithmetic gives the known values.
FUNCTIONS = {"power": pow, "mod": operator.mod, "maximum": max, "minimum": min}
WITH_SCALAR = FUNCTIONS | {"rpower": lambda x, s: s**x, "rmod": lambda x, s: s % x}


def known(op, function, *inputs, **attrs):
    operands = [*(x.values for x in inputs), *attrs.values()]
    return Case(op, list(inputs), attrs, expected=np.vectorize(function, [float])(*operands))


CASES = [
    *(Case(f"_{name}", [LHS, RHS], dtypes=ALL) for name in FUNCTIONS),
    *(Case(f"broadcast_{name}", [LHS, ROW], dtypes=ALL) for name in FUNCTIONS),
    *(Case(f"_{name}_scalar", [LHS], {"scalar": 2}, dtypes=ALL) for name in WITH_SCALAR),
    Case("_power_scalar", [Input(values=[-2, 0, 3])], {"scalar": 0}, expected=[1, 1, 1]),
    Case(
        "_power",
        [Input(values=[2, -1, 1, 3]), Input(values=[-1, -3, -2, 4])],
        dtypes=SIGNED,
        expected=[0, -1, 1, 81],
    ),
    Case(
        "_mod",
        [Input(values=[7, -7, 7, 7]), Input(values=[3, 3, -3, 0])],
        dtypes=SIGNED,
        expected=[1, 2, -2, 0],
    ),
    Case(
        "_minimum_scalar", [Input(values=[1, 100])], {"scalar": 300}, dtypes=ALL, expected=[1, 100]
    ),
    Case("_hypot", [Input(values=[3, -5]), Input(values=[4, 12])], expected=[5, 13]),
    known("broadcast_hypot", math.hypot, LHS, ROW),
    Case("_hypot_scalar", [Input(values=[3, 0])], {"scalar": 4}, expected=[5, 4]),
    *(known(f"_{name}", f, LHS, RHS) for name, f in FUNCTIONS.items()),
    *(known(f"broadcast_{name}", f, LHS, ROW) for name, f in FUNCTIONS.items()),
    *(known(f"_{name}_scalar", f, LHS, scalar=2.75) for name, f in WITH_SCALAR.items()),
    known("_mod", operator.mod, *given([-5.5, 5.5, -5.5], [2, -2, -2])),
]
