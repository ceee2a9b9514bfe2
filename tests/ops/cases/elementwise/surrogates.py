from .. import Case, Input, given

SURROGATE = {"no_derivative": "the gradient is a stand-in"}

CASES = [
    Case("_contrib_round_ste", given([0.5, -2.5, 1.25]), expected=[1, -3, 1], **SURROGATE),
    Case("_contrib_sign_ste", given([0.5, -2.5, 0]), expected=[1, -1, 0], **SURROGATE),
    Case(
        "_contrib_gradientmultiplier", given([1, 2]), {"scalar": -2}, expected=[1, 2], **SURROGATE
    ),
    Case(
        "IdentityAttachKLSparseReg",
        [Input((3, 2), 0.1, 0.9), Input((2,), 0.3, 0.7)],
        {"penalty": 1},
        **SURROGATE,
    ),
    Case(
        "IdentityAttachKLSparseReg",
        given([[0.25], [0.75]], [0.25]),
        {"momentum": 0.5, "penalty": 1},
        training=True,
        expected=[[0.25], [0.75]],
        others=[[0.375]],
        **SURROGATE,
    ),
]
