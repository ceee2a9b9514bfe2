"""Addition, subtraction, multiplication and division."""

from .. import ALL, Case, Input, given

SIGNED = ("int8", "int32", "int64")
POSITIVE = Input((2, 3), 1, 5)
BIG = 2**60 + 1  # no float holds it
BROADCASTS = [((2, 1, 3), (4, 1)), ((1,), (2, 3)), ((2, 3), (1, 1)), ((3,), (1, 3))]
LHS, RHS, COLUMN = given([[6, -3], [1, 10]], [[4, 2], [-8, 5]], [[2], [-4]])
# The results of LHS with RHS, and with COLUMN.
KNOWN = {
    "add": ([[10, -1], [-7, 15]], [[8, -1], [-3, 6]]),
    "sub": ([[2, -5], [9, 5]], [[4, -5], [5, 14]]),
    "mul": ([[24, -6], [-8, 50]], [[12, -6], [-4, -40]]),
    "div": ([[1.5, -1.5], [-0.125, 2]], [[3, -1.5], [-0.25, -2.5]]),
}
WITH_FOUR = {"plus": [10, 1], "minus": [2, -7], "mul": [24, -12], "div": [1.5, -0.75]}

CASES = [
    *(
        Case(f"elemwise_{name}", [POSITIVE] * 2, fast=name != "div", dtypes=ALL)
        for name in ("add", "sub", "mul", "div")
    ),
    *(
        Case(f"broadcast_{name}", [Input(a, 1, 5), Input(b, 1, 5)], dtypes=ALL)
        for name in ("add", "sub", "mul", "div")
        for a, b in BROADCASTS
    ),
    *(
        Case(f"_{name}_scalar", [POSITIVE], {"scalar": 2.5}, fast=name[0] != "r", dtypes=ALL)
        for name in ("plus", "minus", "rminus", "mul", "div", "rdiv")
    ),
    *(Case("add_n", [POSITIVE] * n, {"num_args": n}, fast=True, dtypes=ALL) for n in (1, 2, 4)),
    Case("elemwise_add", [(0, 3), (0, 3)]),
    Case("broadcast_mul", [(0, 3), (1, 3)]),
    Case(
        "elemwise_div",
        [Input(values=[7, -7, 7, -7, 7]), Input(values=[2, 2, -2, -2, 0])],
        dtypes=SIGNED,
        expected=[3, -3, -3, 3, 0],
    ),
    Case(
        "_div_scalar", [Input(values=[-3 * BIG])], {"scalar": 3}, dtypes=("int64",), expected=[-BIG]
    ),
    Case(
        "_plus_scalar",
        [Input(values=[BIG])],
        {"scalar": 2, "is_int": True},
        dtypes=("int64",),
        expected=[BIG + 2],
    ),
    Case("_rminus_scalar", [Input(values=[1, 2])], {"scalar": 5}, dtypes=ALL, expected=[4, 3]),
    Case("_rdiv_scalar", [Input(values=[2, 4])], {"scalar": 8}, dtypes=ALL, expected=[4, 2]),
    *(Case(f"elemwise_{name}", [LHS, RHS], expected=y) for name, (y, _) in KNOWN.items()),
    *(Case(f"broadcast_{name}", [LHS, COLUMN], expected=y) for name, (_, y) in KNOWN.items()),
    *(
        Case(f"_{name}_scalar", given([6, -3]), {"scalar": 4}, expected=y)
        for name, y in WITH_FOUR.items()
    ),
    Case("add_n", given([1, 2], [30, 50], [-7, 4]), {"num_args": 3}, expected=[24, 56]),
]
