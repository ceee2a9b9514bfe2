"""Permuting axes and joining arrays."""

from .. import ALL, Case, Input, scrambled

TABLE = Input(values=[[1, 2], [3, 4]])

CASES = [
    Case("transpose", [(2, 3, 4)], {"axes": (1, -1, 0)}, fast=True),
    Case("transpose", [(3,)], fast=True),
    Case("transpose", [TABLE], fast=True, dtypes=ALL, expected=[[1, 3], [2, 4]]),
    Case("Concat", [(2, 1, 3), (2, 4, 3), (2, 2, 3)], {"num_args": 3}, fast=True),
    Case("Concat", [(3,)], {"num_args": 1, "dim": 0}, fast=True),
    Case("Concat", [(0, 3), (2, 3)], {"num_args": 2, "dim": 0}),
    Case(
        "Concat",
        [TABLE, Input(values=[[5], [6]])],
        {"num_args": 2, "dim": -1},
        fast=True,
        dtypes=ALL,
        expected=[[1, 2, 5], [3, 4, 6]],
    ),
    Case("SwapAxis", [Input(values=[[[1, 2]]])], {"dim1": -1, "dim2": 0}, expected=[[[1]], [[2]]]),
    Case("SwapAxis", [(2, 3, 4)], {"dim1": 1, "dim2": 2}),
    Case("reverse", [Input(values=[[1, 2], [3, 4]])], {"axis": 1}, expected=[[2, 1], [4, 3]]),
    Case(
        "depth_to_space",
        [Input(values=[[[[c]] for c in range(8)]])],
        {"block_size": 2},
        expected=[[[[0, 2], [4, 6]], [[1, 3], [5, 7]]]],
    ),
    Case("space_to_depth", [(1, 2, 4, 2)], {"block_size": 2}),
    Case("diag", [Input(values=[1, 2])], {"k": -1}, expected=[[0, 0, 0], [1, 0, 0], [0, 2, 0]]),
    Case("diag", [(3, 2, 4)], {"k": 1, "axis1": 2, "axis2": 0}),
    Case(
        "stack",
        [Input(values=[1, 2]), Input(values=[3, 4])],
        {"num_args": 2, "axis": -1},
        expected=[[1, 3], [2, 4]],
    ),
    Case("stack", [(2, 3)], {"num_args": 1}),
    # From MXNet 1.9.1.
    Case(
        "space_to_depth",
        [scrambled(1, 2, 2, 4)],
        {"block_size": 2},
        expected=[
            [[[3, -5]], [[-8, -4]], [[4, 5]], [[2, -7]], [[-6, -2]], [[-3, 6]], [[-1, 0]], [[7, 1]]]
        ],
    ),
    Case(
        "transpose",
        [scrambled(2, 3, 2)],
        {"axes": (1, 2, 0)},
        fast=True,
        expected=[[[4, 1], [-1, -3]], [[3, -4], [2, -5]], [[-6, 0], [-2, 5]]],
    ),
    Case(
        "SwapAxis",
        [scrambled(2, 3, 2)],
        {"dim1": 0, "dim2": 2},
        expected=[[[4, 1], [3, -4], [-6, 0]], [[-1, -3], [2, -5], [-2, 5]]],
    ),
    Case(
        "diag",
        [scrambled(3, 2, 4)],
        {"k": 1, "axis1": 2, "axis2": 0},
        expected=[[-5, -8], [-1, -12]],
    ),
]
