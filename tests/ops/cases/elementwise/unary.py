"""Functions of one element."""

from .. import FLOATS, Case, Input

SIGNED = (*FLOATS, "int8", "int32", "int64")
MIXED = Input(values=[-3, -1, 1, 4])

CASES = [
    Case("abs", [MIXED], dtypes=SIGNED, expected=[3, 1, 1, 4]),
    Case("negative", [MIXED], fast=True, dtypes=SIGNED, expected=[3, 1, -1, -4]),
    Case("square", [MIXED], dtypes=SIGNED, expected=[9, 1, 1, 16]),
    Case("exp", [(2, 3)]),
    Case("exp", [Input(values=[0, 1])], expected=[1, 2.718281828459045]),
    Case("log", [Input((2, 3), 0.5, 4)]),
    Case("log", [Input(values=[1, 2])], expected=[0, 0.6931471805599453]),
    Case("sqrt", [Input(values=[1, 4, 9])], expected=[1, 2, 3]),
    Case("Cast", [(2, 3)], {"dtype": "float64"}, dtypes=SIGNED),
    Case(
        "Cast",
        [Input(values=[-1.75, 2.5])],
        {"dtype": "int32"},
        expected=[-1, 2],
        drops_nan="no integer is NaN",
    ),
    Case(
        "clip",
        [MIXED],
        {"a_min": -2, "a_max": 3},
        fast=True,
        dtypes=SIGNED,
        expected=[-2, -1, 1, 3],
    ),
    Case(
        "clip",
        [MIXED],
        {"a_min": 0, "a_max": float("inf")},
        fast=True,
        dtypes=SIGNED,
        expected=[0, 0, 1, 4],
    ),
]
