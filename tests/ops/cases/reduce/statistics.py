"""Norms, moments and running sums."""

from .. import Case, Input

MATRIX = Input(values=[[3, 1, 4], [2, 6, 5]])

CASES = [
    Case("norm", [Input(values=[[3, -4]])], expected=[5]),
    Case(
        "norm", [Input(values=[[3, -4]])], {"ord": 1, "axis": 1, "keepdims": True}, expected=[[7]]
    ),
    Case("norm", [(2, 3, 2)], {"axis": (0, 2), "out_dtype": "float64"}),
    Case("moments", [MATRIX], {"axes": 0}, expected=[2.5, 3.5, 4.5], others=[[0.25, 6.25, 0.25]]),
    Case("moments", [(2, 3, 2)], {"axes": (0, 2), "keepdims": True}),
    Case("_np_cumsum", [MATRIX], expected=[3, 4, 8, 10, 16, 21]),
    Case("_np_cumsum", [MATRIX], {"axis": 0}, expected=[[3, 1, 4], [5, 7, 9]]),
]
