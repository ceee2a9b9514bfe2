from itertools import product

from .. import Case, Input, given

TRIANGLES = Input((2, 3, 3), low=1, high=2)
PAIR = given([[[2, 9], [1, 4]]], [[[2, 4], [5, 10]]])

CASES = [
    *(
        Case(
            name,
            [TRIANGLES, (2, 2, 3) if right else (2, 3, 2)],
            {"transpose": flip, "rightside": right, "lower": flip == right, "alpha": 0.5},
        )
        for name, flip, right in product(
            ("_linalg_trmm", "_linalg_trsm"), (False, True), (False, True)
        )
    ),
    Case("_linalg_trmm", PAIR, expected=[[[4, 8], [22, 44]]]),
    Case("_linalg_trsm", PAIR, expected=[[[1, 2], [1, 2]]]),
    Case("_linalg_syrk", [(2, 3, 2)], {"transpose": True, "alpha": -2}),
    Case("_linalg_syrk", given([[[1, 2], [3, 4]]]), expected=[[[5, 11], [11, 25]]]),
    Case("khatri_rao", [(2, 3), (1, 3), (3, 3)], {"num_args": 3}),
    Case(
        "khatri_rao",
        given([[1, 2], [3, 4]], [[1, 0], [2, -1]]),
        {"num_args": 2},
        expected=[[1, 0], [2, -2], [3, 0], [6, -4]],
    ),
]
