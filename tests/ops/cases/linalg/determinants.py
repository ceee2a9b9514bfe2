import math

from .. import Case, Input, given

REGULAR = Input(
    values=[[[3, 1, 0.5], [-1, 2, 0.25], [0.5, 1, -4]], [[0, 2, 1], [3, 0.5, 1], [1, 1, 5]]]
)
SWAPPING = given([[[1, 2], [3, 4]]])

CASES = [
    Case("_linalg_inverse", [REGULAR]),
    Case("_linalg_inverse", SWAPPING, expected=[[[-2, 1], [1.5, -0.5]]]),
    Case("_linalg_det", [(2, 2, 3, 3)]),
    Case("_linalg_det", given([[[1, 2], [3, 4]], [[1, 2], [2, 4]]]), expected=[-2, 0]),
    Case("_linalg_slogdet", [REGULAR]),
    Case("_linalg_slogdet", SWAPPING, expected=[-1], others=[[math.log(2)]]),
]
