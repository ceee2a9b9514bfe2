"""Sorting."""

from functools import partial

from .. import Case, Input

ordered = partial(Case, drops_nan="NaN is ordered as the largest value")

MATRIX = Input(values=[[3, 1, 4], [2, 6, 5]])

CASES = [
    ordered("sort", [MATRIX], expected=[[1, 3, 4], [2, 5, 6]]),
    ordered("sort", [MATRIX], {"axis": None, "is_ascend": False}, expected=[6, 5, 4, 3, 2, 1]),
    ordered("argsort", [MATRIX], {"axis": 0, "dtype": "int32"}, expected=[[1, 0, 0], [0, 1, 1]]),
    ordered("topk", [MATRIX], expected=[[2], [1]]),
    ordered(
        "topk",
        [MATRIX],
        {"k": 2, "ret_typ": "both"},
        expected=[[4, 3], [6, 5]],
        others=[[[2, 0], [1, 2]]],
    ),
    ordered(
        "topk",
        [MATRIX],
        {"axis": 0, "ret_typ": "value", "is_ascend": True},
        expected=[[2, 1, 4]],
        refuses_empty="has 0 elements",
    ),
    ordered(
        "topk",
        [MATRIX],
        {"axis": None, "k": 2, "ret_typ": "mask"},
        expected=[[0, 0, 0], [0, 1, 1]],
        refuses_empty="has 0 elements",
    ),
]
