import math

from .. import Case, given

SQUARE = given([[[1, 2, 3], [4, 5, 6], [7, 8, 9]]])

CASES = [
    Case("_linalg_extractdiag", SQUARE, {"offset": -1}, expected=[[4, 8]]),
    Case(
        "_linalg_makediag",
        given([[1, 2]]),
        {"offset": 1},
        expected=[[[0, 1, 0], [0, 0, 2], [0, 0, 0]]],
    ),
    Case("_linalg_extracttrian", SQUARE, expected=[[1, 4, 5, 7, 8, 9]]),
    Case("_linalg_extracttrian", SQUARE, {"offset": 1}, expected=[[2, 3, 6]]),
    Case("_linalg_maketrian", given([[1, 2, 3]]), {"lower": False}, expected=[[[1, 2], [0, 3]]]),
    Case("_linalg_maketrian", [(2, 3)], {"offset": -2}),
    Case("_linalg_sumlogdiag", SQUARE, expected=[math.log(45)]),
]
