"""Enlarging an array with copies of its elements."""

from .. import Case, Input, scrambled

ROW = Input(values=[[1, 2, 3]])
IMAGE = Input(values=[[[[1, 2, 3]]]])
PADDED = {"constant": [9, 9, 1, 2, 3, 9], "edge": [1, 1, 1, 2, 3, 3], "reflect": [3, 2, 1, 2, 3, 2]}

CASES = [
    Case("tile", [ROW], {"reps": 2}, expected=[[1, 2, 3, 1, 2, 3]]),
    Case("tile", [(2, 3)], {"reps": (2, 2, 1)}),
    Case("repeat", [ROW], {"repeats": 2}, expected=[1, 1, 2, 2, 3, 3]),
    Case("repeat", [(2, 3)], {"repeats": 3, "axis": 0}),
    Case(
        "broadcast_axis",
        [ROW],
        {"axis": 0, "size": 2},
        expected=[[1, 2, 3]] * 2,
        refuses_empty="cannot broadcast",
    ),
    Case("broadcast_like", [ROW, (2, 3)], expected=[[1, 2, 3]] * 2),
    Case("broadcast_like", [(2, 1), (4, 2, 3)], {"lhs_axes": -1, "rhs_axes": 0}),
    *(
        Case(
            "Pad",
            [IMAGE],
            {"mode": mode, "pad_width": (0,) * 6 + (2, 1), "constant_value": 9},
            expected=[[[row]]],
        )
        for mode, row in PADDED.items()
    ),
    Case("Pad", [(1, 2, 3, 3)], {"mode": "reflect", "pad_width": (0, 0, 0, 0, 1, 2, 2, 0)}),
    # From MXNet 1.9.1.
    Case(
        "Pad",
        [scrambled(1, 1, 2, 3)],
        {"mode": "reflect", "pad_width": (0, 0, 0, 0, 1, 0, 0, 2)},
        expected=[[[[0, -2, -1, -2, 0], [1, 2, -3, 2, 1], [0, -2, -1, -2, 0]]]],
    ),
    Case(
        "tile",
        [scrambled(2, 2)],
        {"reps": (2, 3)},
        expected=[
            [-2, -1, -2, -1, -2, -1],
            [1, 0, 1, 0, 1, 0],
            [-2, -1, -2, -1, -2, -1],
            [1, 0, 1, 0, 1, 0],
        ],
    ),
]
