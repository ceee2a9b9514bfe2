"""Comparisons and logic."""

import numpy as np

from .. import ALL, Case, Input, given

LHS, RHS = Input(values=[0, 0, 1, 2, 3]), Input(values=[0, 2, 2, 2, 2])
# The results against RHS, and against 2.
KNOWN = {
    "equal": ([1, 0, 0, 1, 0], [0, 0, 0, 1, 0]),
    "not_equal": ([0, 1, 1, 0, 1], [1, 1, 1, 0, 1]),
    "greater": ([0, 0, 0, 0, 1], [0, 0, 0, 0, 1]),
    "greater_equal": ([1, 0, 0, 1, 1], [0, 0, 0, 1, 1]),
    "lesser": ([0, 1, 1, 0, 0], [1, 1, 1, 0, 0]),
    "lesser_equal": ([1, 1, 1, 1, 0], [1, 1, 1, 1, 0]),
    "logical_and": ([0, 0, 1, 1, 1], [0, 0, 1, 1, 1]),
    "logical_or": ([0, 1, 1, 1, 1], [1, 1, 1, 1, 1]),
    "logical_xor": ([0, 1, 0, 0, 0], [1, 1, 0, 0, 0]),
}


def known(op, inputs, expected, **attrs):
    is_tied = ("greater" in op or "lesser" in op) and attrs.get("scalar", 2) == 2
    is_constant = "logical_or" in op and np.all(expected)
    return Case(
        op,
        inputs,
        attrs,
        dtypes=ALL,
        expected=expected,
        no_derivative="an ordering jumps at a tie" if is_tied else "",
        drops_nan="" if is_constant else "the result is true or false",
    )


CASES = [
    *(known(f"_{name}", [LHS, RHS], y) for name, (y, _) in KNOWN.items()),
    *(
        known(f"broadcast_{name}", [LHS, Input(values=[[2]])], [y])
        for name, (_, y) in KNOWN.items()
    ),
    *(known(f"_{name}_scalar", [LHS], y, scalar=2) for name, (_, y) in KNOWN.items()),
    known("_greater_equal_scalar", [LHS], [0, 0, 0, 0, 1], scalar=2.5),
    known("_greater_scalar", [LHS], [1, 1, 1, 1, 1], scalar=-1),
    known("_logical_or_scalar", [LHS], [0, 0, 1, 1, 1], scalar=0),
    known("broadcast_logical_or", given([0, 3], [[0], [2]]), [[0, 1], [1, 1]]),
    known("logical_not", [LHS], [1, 1, 0, 0, 0]),
]
