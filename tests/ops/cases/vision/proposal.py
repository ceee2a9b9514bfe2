from functools import partial

import numpy as np

from .. import SINGLE, Case, Input, scrambled

proposal = partial(
    Case,
    no_derivative="proposals pass no gradient on",
    drops_nan="boxes are ranked and dropped by comparisons",
    refuses_non_finite={"im_info": "im_info holds"},
)

ONE_ANCHOR = {"scales": (1,), "ratios": (1,), "rpn_post_nms_top_n": 3}

CASES = [
    proposal(
        "_contrib_Proposal",
        [
            Input(values=[[[[0.75, 0.25]], [[0.25, 0.75]]]]),
            Input(values=np.zeros((1, 4, 1, 2))),
            Input(values=[[16, 32, 1]]),
        ],
        ONE_ANCHOR,
        expected=[[0, 16, 0, 31, 15], [0, 0, 0, 15, 15], [0, 16, 0, 31, 15]],
        refuses_empty="holds 0 images",
    ),
    proposal(
        "_contrib_MultiProposal",
        [(2, 2, 2, 3), Input((2, 4, 2, 3), low=-0.3, high=0.3), Input(values=[[32, 48, 0.5]] * 2)],
        ONE_ANCHOR | {"output_score": True},
    ),
    # From MXNet 1.9.1.
    proposal(
        "_contrib_Proposal",
        [scrambled(1, 4, 2, 3), scrambled(1, 8, 2, 3, step=1 / 64), Input(values=[[32, 48, 1]])],
        {
            "scales": (1,),
            "ratios": (0.5, 2),
            "rpn_post_nms_top_n": 2,
            "rpn_min_size": 4,
            "output_score": True,
        },
        dtypes=SINGLE,
        expected=[[0, 7.907051, 0.509994, 23.9992, 9.615006], [0, 16.25943, 0, 46.20932, 13.18768]],
        others=[[[11], [10]]],
        refuses_empty="holds 0 images",
    ),
    proposal(
        "_contrib_MultiProposal",
        [
            scrambled(2, 4, 2, 3),
            scrambled(2, 8, 2, 3, step=1 / 128),
            Input(values=[[32, 48, 1], [32, 48, 2]]),
        ],
        {
            "scales": (1,),
            "ratios": (0.5, 2),
            "rpn_post_nms_top_n": 2,
            "rpn_min_size": 4,
            "output_score": True,
        },
        dtypes=SINGLE,
        expected=[
            [0, 39.24699, 17.66269, 47, 31],
            [0, 29.70102, 0.124824, 47, 13.37518],
            [1, 13.44497, 1.800223, 26.68003, 23.85603],
            [1, 26.26928, 18.83714, 47, 27.03786],
        ],
        others=[[[22], [19], [23], [18]]],
    ),
]
