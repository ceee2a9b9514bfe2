"""Products of stacks of matrices."""

from .. import Case, Input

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
]
