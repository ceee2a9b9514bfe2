"""Operators that read an input's shape."""

from .. import Case, Input

MATRIX = Input(values=[[3, 1, 4], [2, 6, 5]])
IMAGE = Input(values=[[[[1, 2, 3], [4, 5, 6], [7, 8, 9]]]])

CASES = [
    Case("shape_array", [MATRIX], expected=[2, 3]),
    Case("size_array", [MATRIX], expected=[6]),
    Case("_contrib_arange_like", [MATRIX], {"repeat": 2}, expected=[[0, 0, 1], [1, 2, 2]]),
    Case(
        "_contrib_arange_like",
        [MATRIX],
        {"axis": -1, "start": 1, "step": 0.5},
        expected=[1, 1.5, 2],
    ),
    Case("reshape_like", [MATRIX, (3, 2)], expected=[[3, 1], [4, 2], [6, 5]]),
    Case("reshape_like", [(6, 2), (5, 2, 3)], {"lhs_end": 1, "rhs_begin": -2}),
    Case("slice_like", [MATRIX, (1, 2)], expected=[[3, 1]]),
    Case("slice_like", [(2, 3), (4, 2)], {"axes": -1}),
    Case("Crop", [IMAGE], {"num_args": 1, "h_w": (1, 2), "offset": (2, 1)}, expected=[[[[8, 9]]]]),
    Case(
        "Crop", [IMAGE, (1, 2, 1, 2)], {"num_args": 2, "center_crop": True}, expected=[[[[4, 5]]]]
    ),
]
