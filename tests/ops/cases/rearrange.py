"""Permuting axes and joining arrays."""

from . import Case, Input

ALL = ("float32", "float64", "float16", "uint8", "int8", "int32", "int64")
TABLE = Input(values=[[1, 2], [3, 4]])

CASES = [
    Case("transpose", [(2, 3, 4)], {"axes": (1, -1, 0)}, fast=True),
    Case("transpose", [(3,)], fast=True),
    Case("transpose", [TABLE], fast=True, dtypes=ALL, expected=[[1, 3], [2, 4]]),
    Case("Concat", [(2, 1, 3), (2, 4, 3), (2, 2, 3)], {"num_args": 3}, fast=True),
    Case("Concat", [(3,)], {"num_args": 1, "dim": 0}, fast=True),
    Case("Concat", [(0, 3), (2, 3)], {"num_args": 2, "dim": 0}),
    Case(
        "Concat",
        [TABLE, Input(values=[[5], [6]])],
        {"num_args": 2, "dim": -1},
        fast=True,
        dtypes=ALL,
        expected=[[1, 2, 5], [3, 4, 6]],
    ),
]
