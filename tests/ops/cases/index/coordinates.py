"""Reading and writing at coordinates."""

from .. import Case, Input, indices

MATRIX = Input(values=[[3, 1, 4], [2, 6, 5]])


NO_ROW = "out of range for an axis of size 0"
NO_COORDINATES = "the first of which lists"

CASES = [
    Case(
        "gather_nd",
        [MATRIX, indices([[1, 0, 1], [2, 0, -1]])],
        expected=[5, 3, 5],
        refuses_empty=f"{NO_ROW}|{NO_COORDINATES}",
    ),
    Case(
        "gather_nd",
        [(3, 2, 2), indices([[[2, 0], [2, 1]]])],
        refuses_empty=f"{NO_ROW}|{NO_COORDINATES}",
    ),
    Case(
        "scatter_nd",
        [Input(values=[7, 8, 9]), indices([[1, 0, 1], [0, 1, 0]])],
        {"shape": (2, 2)},
        expected=[[0, 8], [9, 0]],
        refuses_empty=NO_COORDINATES,
    ),
    Case(
        "scatter_nd", [(2, 3), indices([[2, 0]])], {"shape": (3, 3)}, refuses_empty=NO_COORDINATES
    ),
    Case(
        "_contrib_index_copy",
        [MATRIX, indices([1]), Input(values=[[7, 8, 9]])],
        expected=[[3, 1, 4], [7, 8, 9]],
        refuses_empty=NO_ROW,
    ),
    Case(
        "_ravel_multi_index",
        [Input(values=[[1, 0], [2, 1]])],
        {"shape": (2, 3)},
        no_derivative="coordinates are whole numbers",
        refuses_non_finite={"data": "out of range"},
        expected=[5, 1],
        refuses_empty="expected 2 rows",
    ),
    Case(
        "_unravel_index",
        [Input(values=[5, 1])],
        {"shape": (-1, 3)},
        no_derivative="coordinates are whole numbers",
        refuses_non_finite={"data": "out of range"},
        expected=[[1, 0], [2, 1]],
    ),
]
