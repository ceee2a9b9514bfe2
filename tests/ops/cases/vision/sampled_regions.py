from functools import partial

import numpy as np

from .. import Case, Input, given

FINITE = {"rois": "expected finite numbers"}
strict = partial(Case, refuses_non_finite=FINITE, refuses_empty=r"names image \d of 0")
moved = partial(
    strict, "_contrib_DeformablePSROIPooling", refuses_non_finite=FINITE | {"trans": "not finite"}
)

RAMP = np.arange(16).reshape(1, 1, 4, 4)  # 4*y + x
BINS = {"spatial_scale": 1, "output_dim": 1, "group_size": 1, "pooled_size": 2}
ROIS = Input(values=[[1, 1, 1, 6, 5], [0, -3, 2, 4, 12]])
GROUPS = {
    "spatial_scale": 0.45,
    "output_dim": 2,
    "group_size": 2,
    "pooled_size": 2,
    "sample_per_part": 2,
}

CASES = [
    # Turned a quarter, the first bin is below the centre and the second above it.
    strict(
        "_contrib_RROIAlign",
        given(RAMP, [[0, 2, 3, 4, 2, 90]]),
        {"pooled_size": (1, 2), "spatial_scale": 0.5},
        expected=[[[[9, 5]]]],
    ),
    strict(
        "_contrib_RROIAlign",
        [(2, 2, 4, 5), Input(values=[[1, 2.25, 1.5, 7, 3, 30], [-1, 1, 1, 2, 2, 0]])],
        {"pooled_size": (2, 2), "spatial_scale": 1, "sampling_ratio": 2},
    ),
    # The bins start at 0.5 and 1.5. The first moves right, and the last up, by 0.25.
    moved(
        given(RAMP, [[0, 1, 1, 2, 2]], [[[[1, 0], [0, 0]], [[0, 0], [0, -1]]]]),
        BINS | {"trans_std": 0.125},
        expected=[[[[2.75, 3.5], [6.5, 6.5]]]],
    ),
    moved([(2, 8, 4, 5), ROIS, (2, 4, 2, 2)], GROUPS | {"trans_std": 0.1}, fast=True),
    moved([(2, 8, 4, 5), ROIS], GROUPS | {"no_trans": True}, refuses_non_finite=FINITE),
]
