from .. import Case, Input

PREFIX = "_contrib_interleaved_matmul_"
TWO_STEPS = Input(values=[[[1, 2, 3]], [[4, 5, 6]]])

CASES = [
    Case(PREFIX + "selfatt_qk", [(3, 2, 12)], {"heads": 2}),
    Case(PREFIX + "selfatt_valatt", [(3, 2, 12), (4, 3, 3)], {"heads": 2}),
    Case(PREFIX + "encdec_qk", [(2, 2, 4), (3, 2, 8)], {"heads": 2}),
    Case(PREFIX + "encdec_valatt", [(3, 2, 8), (4, 2, 3)], {"heads": 2}),
    Case(PREFIX + "selfatt_qk", [TWO_STEPS], {"heads": 1}, expected=[[[2, 5], [8, 20]]]),
    Case(
        PREFIX + "selfatt_valatt",
        [TWO_STEPS, Input(values=[[[1, 0], [2, 1]]])],
        {"heads": 1},
        expected=[[[3]], [[12]]],
    ),
]
