from .. import ALL, Case, given, indices

MATRIX = [[1, 2, 3], [4, 5, 6]]
BACKWARDS = {"begin": (None, None), "end": (None, None), "step": (1, -2)}

CASES = [
    Case(
        "_slice_assign", given(MATRIX, [[7, 8], [9, 0]]), BACKWARDS, expected=[[8, 2, 7], [0, 5, 9]]
    ),
    Case(
        "_slice_assign_scalar",
        given(MATRIX),
        {"scalar": 7, **BACKWARDS},
        dtypes=ALL,
        expected=[[7, 2, 7], [7, 5, 7]],
    ),
    Case(
        "_scatter_set_nd",
        [*given(MATRIX, [7, 8, 9]), indices([[0, 1, 0], [1, -1, 1]])],
        {"shape": (2, 3)},
        refuses_empty="lists 1 to 2 coordinates",
        expected=[[1, 9, 3], [4, 5, 8]],
    ),
    Case(
        "fill_element_0index",
        [*given(MATRIX, [7, 8]), indices([2, 0])],
        expected=[[1, 2, 7], [8, 5, 6]],
    ),
]
