"""Casts of mixed-precision and sparse graphs."""

from .. import Case, Input

CASES = [
    Case("amp_cast", [Input(values=[1.5, -2])], {"dtype": "float64"}, expected=[1.5, -2]),
    Case(
        "amp_multicast",
        [Input(values=[[1.5, -2]]), Input(values=[0.1], dtype="float64")],
        {"num_outputs": 2},
        expected=[[1.5, -2]],
        others=[[0.1]],
    ),
    Case("cast_storage", [Input(values=[1, 2])], {"stype": "default"}, expected=[1, 2]),
]
