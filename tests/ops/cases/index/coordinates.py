"""Reading and writing at coordinates."""

from .. import Case, Input, indices

MATRIX = Input(values=[[3, 1, 4], [2, 6, 5]])


CASES = [
    Case("gather_nd", [MATRIX, indices([[1, 0, 1], [2, 0, -1]])], expected=[5, 3, 5]),
    Case("gather_nd", [(3, 2, 2), indices([[[2, 0], [2, 1]]])]),
    Case(
        "scatter_nd",
        [Input(values=[7, 8, 9]), indices([[1, 0, 1], [0, 1, 0]])],
        {"shape": (2, 2)},
        expected=[[0, 8], [9, 0]],
    ),
    Case("scatter_nd", [(2, 3), indices([[2, 0]])], {"shape": (3, 3)}),
    Case(
        "_contrib_index_copy",
        [MATRIX, indices([1]), Input(values=[[7, 8, 9]])],
        expected=[[3, 1, 4], [7, 8, 9]],
    ),
    Case(
        "_ravel_multi_index",
        [Input(values=[[1, 0], [2, 1]])],
        {"shape": (2, 3)},
        smooth=False,
        expected=[5, 1],
    ),
    Case(
        "_unravel_index",
        [Input(values=[5, 1])],
        {"shape": (-1, 3)},
        smooth=False,
        expected=[[1, 0], [2, 1]],
    ),
]
