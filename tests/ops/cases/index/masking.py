"""Selecting by a mask."""

from .. import Case, Input

MASK = Input(values=[1, 0, 2], dtype="int32")

CASES = [
    Case(
        "_contrib_boolean_mask",
        [Input(values=[[1, 2], [3, 4], [5, 6]]), MASK],
        {"size": 2},
        expected=[[1, 2], [5, 6]],
        refuses_empty="index selects 0 slices",
    ),
    Case("_contrib_boolean_mask", [(2, 3, 2), MASK], {"axis": -2, "size": 2}),
]
