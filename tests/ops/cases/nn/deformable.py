import numpy as np

from .. import Case, Input, given, scrambled

PLAIN, MODULATED = "_contrib_DeformableConvolution", "_contrib_ModulatedDeformableConvolution"
POINT = {"kernel": (1, 1), "num_filter": 1, "no_bias": True}
WINDOW = {"kernel": (2, 2), "num_filter": 4, "pad": (1, 0), "stride": (2, 1), "dilate": (1, 2)}
ROW = [[[[2, 4, 8]]]]
# To the points -0.5, 0.25 and 2.5 of the row, and a quarter of a pixel down.
MOVES = [[[[0.25] * 3], [[-0.5, -0.75, 0.5]]]]


def offsets(*shape):
    """Of up to two pixels, and never near a whole one, where the slope changes."""
    return Input(values=np.array(scrambled(*shape).values) % 13 / 4 - 1.625)


CASES = [
    Case(PLAIN, given(ROW, MOVES, [[[[2]]]]), POINT, expected=[[[[0, 5, 16]]]]),
    Case(
        MODULATED, given(ROW, MOVES, [[[[4, 2, 1]]]], [[[[2]]]]), POINT, expected=[[[[6, 7.5, 6]]]]
    ),
    Case(PLAIN, [(2, 3, 3, 4), offsets(2, 8, 2, 2), (4, 3, 2, 2), (4,)], WINDOW, fast=True),
    Case(
        MODULATED,
        [(1, 6, 3, 4), offsets(1, 24, 2, 2), (1, 12, 2, 2), (4, 3, 2, 2), (4,)],
        WINDOW | {"num_group": 2, "num_deformable_group": 3},
        fast=True,
    ),
]
