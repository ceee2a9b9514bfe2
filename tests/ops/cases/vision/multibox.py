from functools import partial

import numpy as np

from .. import SINGLE, Case, Input, scrambled

matching = partial(
    Case,
    no_derivative="matches pass no gradient on",
    drops_nan="boxes are matched and dropped by comparisons",
)

CORNERS = [[0, 0, 0.5, 0.5], [0, 0, 0.5, 0.25], [0.5, 0.5, 1, 1]]
ANCHORS = Input(values=[CORNERS])

CASES = [
    Case(
        "_contrib_MultiBoxPrior",
        [(1, 1, 1, 2)],
        {"sizes": (0.5,), "ratios": (1, 4)},
        expected=[
            [
                [0.125, 0.25, 0.375, 0.75],
                [0, 0.375, 0.5, 0.625],
                [0.625, 0.25, 0.875, 0.75],
                [0.5, 0.375, 1, 0.625],
            ]
        ],
    ),
    matching(
        "_contrib_MultiBoxDetection",
        [
            Input(values=[[[0.5, 0.25, 1], [0.5, 0.75, 0]]]),
            Input(values=np.zeros((1, 12))),
            ANCHORS,
        ],
        expected=[[[0, 0.75, *CORNERS[1]], [-1, 0.5, *CORNERS[0]], [-1] * 6]],
    ),
    matching(
        "_contrib_MultiBoxTarget",
        [ANCHORS, Input(values=[[[2, 0.625, 0.5, 1.125, 1], [-1] * 5]]), (1, 4, 3)],
        {"negative_mining_ratio": 1},
        expected=[[0] * 8 + [2.5, 0, 0, 0]],
    ),
    # From MXNet 1.9.1.
    matching(
        "_contrib_MultiBoxDetection",
        [
            Input(values=[[[0.125, 0.25, 0.5], [0.25, 0.625, 0.125], [0.625, 0.125, 0.375]]]),
            scrambled(1, 12, step=1 / 4),
            ANCHORS,
        ],
        dtypes=SINGLE,
        expected=[
            [
                [1, 0.625, 0.009541, 0, 0.590459, 0.513793],
                [0, 0.625, 0, 0.004911, 0.437818, 0.220088],
                [1, 0.375, 0.45, 0.366494, 0.95, 1],
            ]
        ],
    ),
    matching(
        "_contrib_MultiBoxTarget",
        [
            ANCHORS,
            Input(values=[[[1, 0.0625, 0.125, 0.625, 0.5], [0, 0.5, 0.375, 0.875, 1]]]),
            scrambled(1, 3, 3),
        ],
        dtypes=SINGLE,
        expected=[[1.875, 1.25, 0.588915, -1.43841, 0, 0, 0, 0, -1.25, -1.25, -1.43841, 1.115718]],
        others=[[[1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 1]], [[2, 0, 1]]],
    ),
]
