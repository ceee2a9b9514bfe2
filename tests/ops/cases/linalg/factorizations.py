import math

from .. import Case, Input, given, scrambled

SYMMETRIC = "the gradient is shared between both triangles, of which one is read"
DEFINITE = {"no_derivative": SYMMETRIC, "refuses_non_finite": {"A": "not positive definite"}}
FACTORS = Input((2, 3, 3), low=1, high=2)
ROOT = math.sqrt(5)

CASES = [
    Case("_linalg_potrf", given([[[4, 9], [2, 10]]]), expected=[[[2, 0], [1, 3]]], **DEFINITE),
    Case(
        "_linalg_potrf",
        given([[[4, 2], [9, 10]]]),
        {"lower": False},
        expected=[[[2, 1], [0, 3]]],
        **DEFINITE,
    ),
    Case("_linalg_potri", [FACTORS]),
    Case("_linalg_potri", [FACTORS], {"lower": False}),
    Case("_linalg_potri", given([[[1, 9], [1, 2]]]), expected=[[[1.25, -0.25], [-0.25, 0.25]]]),
    Case("_linalg_gelqf", [scrambled(2, 3, 4, step=0.25)]),
    Case("_linalg_gelqf", given([[[3, 4]]]), expected=[[[-0.6, -0.8]]], others=[[[[-5]]]]),
    Case(
        "_linalg_syevd",
        given([[[5, 9], [2, 2]]]),
        expected=[[[-1 / ROOT, 2 / ROOT], [2 / ROOT, 1 / ROOT]]],
        others=[[[1, 6]]],
        no_derivative=SYMMETRIC,
    ),
]
