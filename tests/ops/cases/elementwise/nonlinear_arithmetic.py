"""Power, modulo, maximum and minimum."""

from .. import Case, Input

ALL = ("float32", "float64", "float16", "uint8", "int8", "int32", "int64")
SIGNED = ("int8", "int32", "int64")
# Away from ties and from whole quotients, where the derivatives jump.
LHS, RHS = Input(values=[[1.25, 3.5], [4.5, 1.5]]), Input(values=[[2.0, 1.5], [2.0, 2.75]])
ROW = Input(values=[2.0, 2.75])
NAMES = ("power", "mod", "maximum", "minimum")

CASES = [
    *(Case(f"_{name}", [LHS, RHS], dtypes=ALL) for name in NAMES),
    *(Case(f"broadcast_{name}", [LHS, ROW], dtypes=ALL) for name in NAMES),
    *(
        Case(f"_{name}_scalar", [LHS], {"scalar": 2}, dtypes=ALL)
        for name in (*NAMES, "rpower", "rmod")
    ),
    Case("_power_scalar", [Input(values=[-2, 0, 3])], {"scalar": 0}, expected=[1, 1, 1]),
    Case(
        "_power",
        [Input(values=[2, -1, 1, 3]), Input(values=[-1, -3, -2, 4])],
        dtypes=SIGNED,
        expected=[0, -1, 1, 81],
    ),
    Case(
        "_mod",
        [Input(values=[7, -7, 7, 7]), Input(values=[3, 3, -3, 0])],
        dtypes=SIGNED,
        expected=[1, 2, -2, 0],
    ),
    Case(
        "_minimum_scalar", [Input(values=[1, 100])], {"scalar": 300}, dtypes=ALL, expected=[1, 100]
    ),
    Case("_hypot", [Input(values=[3, -5]), Input(values=[4, 12])], expected=[5, 13]),
    Case("broadcast_hypot", [(2, 3), (1, 3)]),
    Case("_hypot_scalar", [Input(values=[3, 0])], {"scalar": 4}, expected=[5, 4]),
]
