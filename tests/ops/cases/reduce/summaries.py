from .. import Case, given

DATA = [-1, 0, 1, 1, 2, 4, 9]
UNCOUNTED = "a NaN is in no bin"

CASES = [
    Case(
        "_histogram",
        given(DATA),
        {"bin_cnt": 2, "range": (0, 4)},
        expected=[3, 2],
        others=[[0, 2, 4]],
        drops_nan=UNCOUNTED,
    ),
    Case(
        "_histogram",
        given(DATA, [0, 1.5, 5]),
        expected=[3, 2],
        others=[[0, 1.5, 5]],
        drops_nan=UNCOUNTED,
        refuses_non_finite={"bins": "do not ascend"},
    ),
    Case(
        "_contrib_allclose",
        given([1, 2], [1, 2.25]),
        {"atol": 0.5},
        expected=1,
        drops_nan="a NaN is not close",
    ),
    Case("_contrib_allclose", given([1, 2], [1, 2.25]), expected=0),
]
