"""Arrays made from attributes alone."""

from .. import ALL, Case, Input


def made(op, expected, fast=False, **attrs):
    return Case(op, [], attrs, fast=fast, dtypes=("float32",), expected=expected)


CASES = [
    made("_full", [[2.5, 2.5]], fast=True, shape=(1, 2), value=2.5),
    made("_full", -3, fast=True, shape=(), value=-3),
    made("_full", [7], shape=1, value=7, dtype="int8", ctx="cpu(0)"),
    made("_zeros", [[0], [0]], fast=True, shape=(2, 1)),
    made("_ones", [1, 1, 1], fast=True, shape=3),
    made("_arange", [0, 1, 2], start=3),
    made("_arange", [5, 5, 3, 3], start=5, stop=1, step=-2, repeat=2, dtype="int64"),
    made("_arange", [-2, -1, 0, 1], start=-2.5, stop=1, dtype="int64"),
    made("_arange", [1, 2, 3], start=1, stop=5.5, step=1.5, dtype="int32"),
    made("_linspace", [0, 0.5, 1], start=0, stop=1, num=3),
    made("_linspace", [0, 0.5], start=0, stop=1, num=2, endpoint=False),
    made("_eye", [[1, 0], [0, 1]], N=2),
    made("_eye", [[0, 1, 0], [0, 0, 1]], N=2, M=3, k=1),
    Case("zeros_like", [Input(values=[3, 4])], dtypes=ALL, expected=[0, 0]),
    Case("ones_like", [Input(values=[3, 4])], dtypes=ALL, expected=[1, 1]),
]
