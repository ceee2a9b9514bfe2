"""Random choices. Those with known values have one possible outcome."""

from .. import Case, Input

CERTAIN = Input(values=[[0, 0, 1], [1, 0, 0], [0, 1, 0]])
FINITE = {"data": "probabilities must be finite"}

CASES = [
    Case("_random_randint", [], {"low": -3, "high": 9, "shape": (2, 3), "dtype": "int64"}),
    Case("_random_randint", [], {"low": 4, "high": 5, "shape": 2}, expected=[4, 4]),
    Case(
        "_sample_multinomial",
        [CERTAIN],
        expected=[2, 0, 1],
        no_derivative="a step below 0 is no probability",
        refuses_non_finite=FINITE,
    ),
    Case(
        "_sample_multinomial",
        [Input((2, 4), 0.1, 0.4)],
        {"shape": 3, "get_prob": True},
        refuses_non_finite=FINITE,
    ),
    Case("_shuffle", [(5, 2)], dtypes=("float32", "float64", "float16", "int32")),
]
