import numpy as np

from .. import Case, Input, scrambled

RESIZE, ADAPTIVE = "_contrib_BilinearResize2D", "_contrib_AdaptiveAvgPooling2D"
NEAREST = {"scale": 2, "sample_type": "nearest", "num_args": 1}
BILINEAR = {"sample_type": "bilinear", "num_filter": 2, "num_args": 2}


def row(*values):
    return Input(values=[[[values]]])


CASES = [
    Case("UpSampling", [row(1, 2)], NEAREST, expected=[[[[1, 1, 2, 2]] * 2]]),
    Case("UpSampling", [(2, 3, 2, 3)], NEAREST | {"scale": 3}),
    Case("UpSampling", [(2, 3, 2, 4), (2, 1, 1, 2)], NEAREST | {"num_args": 2}),
    Case(
        "UpSampling",
        [(1, 2, 1, 2), (1, 2, 2, 4)],
        NEAREST | {"num_args": 2, "multi_input_mode": "sum"},
    ),
    Case("UpSampling", [(2, 2, 2, 3), (2, 1, 4, 4)], BILINEAR | {"scale": 2}),
    Case("UpSampling", [(1, 2, 2, 1), (2, 1, 5, 5)], BILINEAR | {"scale": 3}),
    Case(RESIZE, [row(0, 4, 2)], {"width": 5}, expected=[[[[0, 2, 4, 3, 2]]]]),
    Case(RESIZE, [row(0, 4)], {"width": 4, "align_corners": False}, expected=[[[[0, 1, 3, 4]]]]),
    Case(
        RESIZE,
        [row(1, np.inf)],
        {"width": 3},
        no_derivative="differences of infinities are NaN",
        expected=[[[[1, np.inf, np.inf]]]],
    ),
    Case(RESIZE, [(2, 3, 5, 3)], {"scale_height": 0.5, "scale_width": 2.5}),
    Case(RESIZE, [(1, 2, 3, 2)], {"mode": "odd_scale", "scale_height": 2, "scale_width": 2}),
    Case(RESIZE, [(1, 2, 3, 4)], {"mode": "to_even_up", "align_corners": False}),
    Case(RESIZE, [(1, 2, 3, 4), (2, 1, 4, 2)], {"mode": "like"}),
    Case(ADAPTIVE, [row(1, 3, 7)], {"output_size": (1, 2)}, expected=[[[[2, 5]]]]),
    Case(
        ADAPTIVE,
        [row(1, 3, np.inf)],
        {"output_size": (1, 2)},
        no_derivative="differences of infinities are NaN",
        expected=[[[[2, np.inf]]]],
    ),
    Case(ADAPTIVE, [(2, 3, 5, 2)], {"output_size": 3}),
    Case(ADAPTIVE, [(2, 3, 3, 2)]),
    # From MXNet 1.9.1.
    Case(
        "UpSampling",
        [scrambled(1, 1, 2, 2), scrambled(1, 1, 4, 4)],
        {"scale": 2, "sample_type": "bilinear", "num_filter": 1, "num_args": 2},
        expected=[[[[2, 10, 1, 2], [0, 11, 17, 4], [-15, -11, -9, -6], [2, -4, -7, 0]]]],
    ),
    Case(
        "UpSampling",
        [scrambled(1, 1, 1, 2), scrambled(1, 1, 2, 4)],
        {"scale": 2, "sample_type": "nearest", "num_args": 2, "multi_input_mode": "sum"},
        expected=[[[[3, -4, -3, 1], [1, -3, -1, -2]]]],
    ),
    Case(
        RESIZE,
        [scrambled(1, 1, 2, 4)],
        {"height": 3, "width": 3},
        expected=[[[[3, -3, 2], [2, -2.25, 0.5], [1, -1.5, -1]]]],
    ),
    # From PyTorch.
    Case(
        RESIZE,
        [scrambled(1, 1, 2, 3)],
        {"height": 4, "width": 2, "align_corners": False},
        expected=[[[[1.25, -1.75], [0.8125, -1.625], [-0.0625, -1.375], [-0.5, -1.25]]]],
    ),
    # From MXNet 1.9.1.
    Case(
        "_contrib_AdaptiveAvgPooling2D",
        [scrambled(1, 1, 3, 4)],
        {"output_size": (2, 3)},
        expected=[[[[-1.25, 0.25, 0.75], [-4.25, -1.5, 0.75]]]],
    ),
]
