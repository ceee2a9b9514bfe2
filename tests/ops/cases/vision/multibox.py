import numpy as np

from .. import Case, Input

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
    Case(
        "_contrib_MultiBoxDetection",
        [
            Input(values=[[[0.5, 0.25, 1], [0.5, 0.75, 0]]]),
            Input(values=np.zeros((1, 12))),
            ANCHORS,
        ],
        smooth=False,
        expected=[[[0, 0.75, *CORNERS[1]], [-1, 0.5, *CORNERS[0]], [-1] * 6]],
    ),
    Case(
        "_contrib_MultiBoxTarget",
        [ANCHORS, Input(values=[[[2, 0.625, 0.5, 1.125, 1], [-1] * 5]]), (1, 4, 3)],
        {"negative_mining_ratio": 1},
        smooth=False,
        expected=[[0] * 8 + [2.5, 0, 0, 0]],
    ),
]
