import numpy as np

from .. import Case, Input

ONE_ANCHOR = {"scales": (1,), "ratios": (1,), "rpn_post_nms_top_n": 3}

CASES = [
    Case(
        "_contrib_Proposal",
        [
            Input(values=[[[[0.75, 0.25]], [[0.25, 0.75]]]]),
            Input(values=np.zeros((1, 4, 1, 2))),
            Input(values=[[16, 32, 1]]),
        ],
        ONE_ANCHOR,
        smooth=False,
        expected=[[0, 16, 0, 31, 15], [0, 0, 0, 15, 15], [0, 16, 0, 31, 15]],
    ),
    Case(
        "_contrib_MultiProposal",
        [(2, 2, 2, 3), Input((2, 4, 2, 3), low=-0.3, high=0.3), Input(values=[[32, 48, 0.5]] * 2)],
        ONE_ANCHOR | {"output_score": True},
        smooth=False,
    ),
]
