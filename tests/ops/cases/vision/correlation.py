from .. import Case, given

WIDE = {"kernel_size": 3, "max_displacement": 2, "stride1": 2, "stride2": 2, "pad_size": 3}
PAIR = [[[[1]], [[2]]]], [[[[3]], [[-4]]]]

CASES = [
    Case("Correlation", [(2, 3, 3, 4), (2, 3, 3, 4)], fast=True),
    Case("Correlation", [(1, 2, 3, 4), (1, 2, 3, 4)], WIDE, fast=True),
    Case("Correlation", [(1, 2, 3, 4), (1, 2, 3, 4)], WIDE | {"is_multiply": False}, fast=True),
    Case(
        "Correlation",
        given(*PAIR),
        {"max_displacement": 0, "is_multiply": False},
        expected=[[[[4]]]],
    ),
    Case(
        "Correlation",
        given([[[[0, 0, 0], [0, 2, 0], [0, 0, 0]]]], [[[[1, 2, 3], [4, 5, 6], [7, 8, 9]]]]),
        expected=[[[[2 * n]] for n in range(1, 10)]],
    ),
]
