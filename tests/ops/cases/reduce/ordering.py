"""Sorting."""

from .. import Case, Input

MATRIX = Input(values=[[3, 1, 4], [2, 6, 5]])

CASES = [
    Case("sort", [MATRIX], expected=[[1, 3, 4], [2, 5, 6]]),
    Case("sort", [MATRIX], {"axis": None, "is_ascend": False}, expected=[6, 5, 4, 3, 2, 1]),
    Case("argsort", [MATRIX], {"axis": 0, "dtype": "int32"}, expected=[[1, 0, 0], [0, 1, 1]]),
    Case("topk", [MATRIX], expected=[[2], [1]]),
    Case(
        "topk",
        [MATRIX],
        {"k": 2, "ret_typ": "both"},
        expected=[[4, 3], [6, 5]],
        others=[[[2, 0], [1, 2]]],
    ),
    Case(
        "topk", [MATRIX], {"axis": 0, "ret_typ": "value", "is_ascend": True}, expected=[[2, 1, 4]]
    ),
    Case(
        "topk", [MATRIX], {"axis": None, "k": 2, "ret_typ": "mask"}, expected=[[0, 0, 0], [0, 1, 1]]
    ),
]
