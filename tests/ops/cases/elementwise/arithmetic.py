"""Addition, subtraction, multiplication and division."""

from .. import Case, Input

ALL = ("float32", "float64", "float16", "uint8", "int8", "int32", "int64")
SIGNED = ("int8", "int32", "int64")
POSITIVE = Input((2, 3), 1, 5)
BIG = 2**60 + 1  # no float holds it
BROADCASTS = [((2, 1, 3), (4, 1)), ((1,), (2, 3)), ((2, 3), (1, 1)), ((3,), (1, 3))]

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
]
