from .. import SINGLE, Case, Input, scrambled

PREFIX = "_contrib_interleaved_matmul_"
TWO_STEPS = Input(values=[[[1, 2, 3]], [[4, 5, 6]]])
NO_STEPS = "attention has shape"  # its steps are not on its first axis

CASES = [
    Case(PREFIX + "selfatt_qk", [(3, 2, 12)], {"heads": 2}),
    Case(PREFIX + "selfatt_valatt", [(3, 2, 12), (4, 3, 3)], {"heads": 2}, refuses_empty=NO_STEPS),
    Case(PREFIX + "encdec_qk", [(2, 2, 4), (3, 2, 8)], {"heads": 2}),
    Case(PREFIX + "encdec_valatt", [(3, 2, 8), (4, 2, 3)], {"heads": 2}, refuses_empty=NO_STEPS),
    Case(PREFIX + "selfatt_qk", [TWO_STEPS], {"heads": 1}, expected=[[[2, 5], [8, 20]]]),
    Case(
        PREFIX + "selfatt_valatt",
        [TWO_STEPS, Input(values=[[[1, 0], [2, 1]]])],
        {"heads": 1},
        expected=[[[3]], [[12]]],
        refuses_empty=NO_STEPS,
    ),
    # From MXNet 1.9.1.
    Case(
        PREFIX + "selfatt_qk",
        [scrambled(2, 2, 24, step=1 / 8)],
        {"heads": 2},
        dtypes=SINGLE,
        expected=[
            [[-13.08594, -0.039062], [-4.9375, 11.875]],
            [[1.796875, -11.14844], [12.44531, -19.22656]],
            [[23.67969, -30.22656], [-5.648438, 13.05469]],
            [[8.90625, 8.460938], [33.5625, -5.859375]],
        ],
    ),
    Case(
        PREFIX + "selfatt_valatt",
        [scrambled(2, 2, 12), scrambled(4, 2, 2)],
        {"heads": 2},
        expected=[
            [[3, -16, -91, 26], [-76, -140, -52, -126]],
            [[-110, -160, -28, 8], [-118, -214, -1, -108]],
        ],
        refuses_empty=NO_STEPS,
    ),
    Case(
        PREFIX + "encdec_qk",
        [scrambled(1, 2, 8), scrambled(3, 2, 16, step=1 / 2)],
        {"heads": 2},
        expected=[
            [[-8.25, 26.25, -24.5]],
            [[43.75, -38, -2]],
            [[72.5, 64, 103.25]],
            [[-37.25, 4.25, -71.25]],
        ],
    ),
    Case(
        PREFIX + "encdec_valatt",
        [scrambled(3, 2, 8), scrambled(4, 2, 3)],
        {"heads": 2},
        expected=[
            [[-23, 8, 31, -117], [-260, -8, -228, -344]],
            [[136, 111, 32, -2], [224, -278, -176, 297]],
        ],
        refuses_empty=NO_STEPS,
    ),
]
