"""Selecting by indices or by a condition."""

from .. import Case, Input, indices

MATRIX = Input(values=[[3, 1, 4], [2, 6, 5]])


NO_ROW = "out of range for an axis of size 0"

CASES = [
    Case(
        "take",
        [MATRIX, indices([[5, -1]])],
        expected=[[[2, 6, 5], [3, 1, 4]]],
        refuses_empty=NO_ROW,
    ),
    Case(
        "take",
        [MATRIX, indices([-1, 2, 4])],
        {"axis": -1, "mode": "wrap"},
        expected=[[4, 4, 1], [5, 5, 6]],
    ),
    Case("pick", [MATRIX, indices([1, 9])], expected=[1, 5]),
    Case(
        "pick",
        [MATRIX, indices([[1, 2, -1]])],
        {"axis": 0, "keepdims": True, "mode": "wrap"},
        expected=[[2, 1, 5]],
        refuses_empty=NO_ROW,
    ),
    Case("batch_take", [MATRIX, indices([2, 0])], expected=[4, 2]),
    Case(
        "one_hot",
        [indices([1, -1, 2])],
        {"depth": 2, "on_value": 5, "off_value": 1},
        expected=[[1, 5], [1, 1], [1, 1]],
    ),
    Case(
        "where",
        [indices([0, 2]), MATRIX, Input(values=[[7] * 3] * 2)],
        expected=[[7, 7, 7], [2, 6, 5]],
    ),
    Case("where", [indices([[0, 1, 1], [1, 0, 0]]), (2, 3), (2, 3)]),
]
