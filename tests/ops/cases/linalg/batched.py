"""Products of stacks of matrices."""

from .. import Case, Input, scrambled

ROW, COLUMN = Input(values=[[[1, 2]]]), Input(values=[[[3], [4]]])

CASES = [
    Case("batch_dot", [ROW, COLUMN], expected=[[[11]]]),
    Case("batch_dot", [(2, 4, 3), (2, 4, 2)], {"transpose_a": True}),
    Case("batch_dot", [(2, 2, 3, 4), (2, 2, 2, 4)], {"transpose_b": True}),
    Case("batch_dot", [(2, 4, 3), (2, 2, 4)], {"transpose_a": True, "transpose_b": True}),
    Case("_linalg_gemm2", [ROW, COLUMN], {"alpha": 2}, expected=[[[22]]]),
    Case("_linalg_gemm2", [(3, 2, 4), (2, 2, 4)], {"transpose_b": True, "axis": 0}),
    Case("_linalg_gemm", [ROW, COLUMN, Input(values=[[[5]]])], {"beta": 2}, expected=[[[21]]]),
    Case("_linalg_gemm", [(4, 3), (4, 2), (3, 2)], {"transpose_a": True, "alpha": 0.5}),
    # From MXNet 1.9.1.
    Case(
        "batch_dot",
        [scrambled(2, 3, 2), scrambled(2, 3, 3)],
        {"transpose_a": True},
        expected=[[[-39, -71, -4], [-8, -15, -20]], [[-13, 30, 31], [-4, 9, 48]]],
    ),
    Case(
        "_linalg_gemm2",
        [scrambled(2, 2, 3), scrambled(3, 2, 3)],
        {"transpose_b": True, "axis": 0, "alpha": 2},
        expected=[[[10, 6, -2], [0, -8, 64]], [[-46, -94, 114], [90, -40, -40]]],
    ),
    Case(
        "_linalg_gemm",
        [scrambled(3, 2), scrambled(3, 3), scrambled(2, 3)],
        {"transpose_a": True, "alpha": 2, "beta": -3},
        expected=[[33, 4, 17], [24, 2, 13]],
    ),
]
