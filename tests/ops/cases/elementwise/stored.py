"""Arithmetic on what a sparse array stores."""

from .. import Case, Input, given

CASES = [
    Case("_scatter_plus_scalar", given([[1, 0], [0, 0]]), {"scalar": 2}, expected=[[3, 2], [2, 2]]),
    Case("_scatter_minus_scalar", given([[1, 5]]), {"scalar": 2}, expected=[[-1, 3]]),
    Case("_scatter_elemwise_div", given([[6, 1]], [[3, 2]]), expected=[[2, 0.5]]),
    Case("_scatter_elemwise_div", [(3, 2), Input((3, 2), 0.5, 2)]),
]
