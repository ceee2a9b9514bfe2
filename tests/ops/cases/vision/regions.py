from functools import partial

import numpy as np

from .. import SINGLE, Case, Input, scrambled

pooled = partial(Case, refuses_non_finite={"rois": "expected finite numbers"})
# Only ROIPooling gives zeros for a region whose image does not exist.
strict = partial(pooled, refuses_empty=r"names image \d of 0")

RAMP = Input(values=np.arange(16).reshape(1, 1, 4, 4))  # 4*y + x
# Inside, partly outside, and padding.
ROIS = Input(values=[[1, 0.25, 1.25, 6.25, 5.75], [0, -3.25, 2.25, 4.25, 12.25], [-1, 0, 0, 2, 2]])
HALVED = {"pooled_size": (2, 2), "spatial_scale": 0.5}

CASES = [
    pooled(
        "ROIPooling",
        [RAMP, Input(values=[[0, 0, 0, 6, 6], [0, 20, 20, 30, 30]])],
        HALVED,
        expected=[[[[5, 7], [13, 15]]], [[[0, 0], [0, 0]]]],
    ),
    pooled("ROIPooling", [(2, 2, 4, 5), ROIS], HALVED | {"pooled_size": (2, 3)}),
    strict(
        "_contrib_ROIAlign",
        [RAMP, Input(values=[[0, 0, 0, 4, 4]])],
        HALVED,
        expected=[[[[2.5, 3.5], [6.5, 7.5]]]],
    ),
    strict("_contrib_ROIAlign", [(2, 2, 4, 5), ROIS], HALVED | {"aligned": True}),
    strict(
        "_contrib_ROIAlign",
        [(2, 4, 3, 4), ROIS],
        HALVED | {"pooled_size": (1, 2), "sample_ratio": 2, "position_sensitive": True},
    ),
    strict(
        "_contrib_PSROIPooling",
        [Input(values=np.arange(16).reshape(1, 4, 2, 2)), Input(values=[[0, 0, 0, 1, 1]])],
        {"spatial_scale": 1, "output_dim": 1, "pooled_size": 2},
        expected=[[[[0, 5], [10, 15]]]],
    ),
    strict(
        "_contrib_PSROIPooling",
        [(2, 4, 3, 4), ROIS],
        {"spatial_scale": 0.5, "output_dim": 1, "pooled_size": 4, "group_size": 2},
    ),
    # From MXNet 1.9.1.
    pooled(
        "ROIPooling",
        [scrambled(2, 1, 4, 5), Input(values=[[1, 0.75, 1.25, 7.25, 4.75]])],
        {"pooled_size": (2, 3), "spatial_scale": 0.5},
        expected=[[[[-11, 18, 18], [3, 11, 17]]]],
    ),
    strict(
        "_contrib_ROIAlign",
        [scrambled(2, 1, 4, 5), Input(values=[[1, 0.75, 1.25, 7.25, 4.75]])],
        {"pooled_size": (2, 3), "spatial_scale": 0.5, "aligned": True},
        dtypes=SINGLE,
        expected=[[[[-11.32812, -2.156249, 9.130209], [-10.19792, -0.624999, 9.53125]]]],
    ),
    strict(
        "_contrib_ROIAlign",
        [scrambled(2, 4, 4, 5), Input(values=[[1, 0.75, 1.25, 7.25, 4.75]])],
        {
            "pooled_size": (1, 2),
            "spatial_scale": 0.5,
            "sample_ratio": 2,
            "position_sensitive": True,
        },
        expected=[[[[12.734375, 7.3125]], [[1.265625, 15.671875]]]],
    ),
    strict(
        "_contrib_PSROIPooling",
        [scrambled(2, 8, 3, 5), Input(values=[[1, 0.75, 1.25, 7.25, 4.75]])],
        {"pooled_size": 2, "spatial_scale": 0.5, "output_dim": 2},
        dtypes=SINGLE,
        expected=[[[[-26.83333, 37.25], [-1, -12.75]], [[-11.5, -38.25], [-62.16667, 11.25]]]],
    ),
]
