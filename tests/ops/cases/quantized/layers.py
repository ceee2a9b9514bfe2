import math

from .. import given, indices
from . import case, codes, drawn_codes, ends, refused

# Steps of 0.5 for the data, 0.25 for the weight and 1 for the bias. That of the sums is 0.125.
RANGES = ends(0, 127.5, -31.75, 31.75, -127, 127)
SUMS = -(2**28), 2**28
UNBIASED = refused("min_data", "max_data", "min_weight", "max_weight")
BIASED = UNBIASED | refused("min_bias", "max_bias")
NORM = "gamma", "beta", "moving_mean", "moving_var", "min_data", "max_data"
# The data is (7 - 5) / 2. All weights are 0 but the candidate's, so every gate is half open.
CELL = 0.5 * 4 + 0.5 * math.tanh(1)
HIDDEN = 0.5 * math.tanh(CELL)

CASES = [
    case(
        "quantized_conv",
        [
            codes([[[[255, 255, 1]]]], "uint8"),
            codes([[[[127, 127]]], [[[1, -2]]]]),
            codes([0, 3]),
            *RANGES,
        ],
        {"kernel": (1, 2), "num_filter": 2},
        expected=[[[[64770, 32512]], [[-231, 277]]]],
        range=SUMS,
        refuses_non_finite=BIASED,
    ),
    case(
        "quantized_conv",
        [drawn_codes(2, 4, 5, 5), drawn_codes(6, 2, 3, 3), *ends(-1, 2, -3, 3)],
        {"kernel": (3, 3), "num_filter": 6, "num_group": 2, "pad": (1, 1), "no_bias": True},
        refuses_non_finite=UNBIASED,
    ),
    case(
        "quantized_fully_connected",
        [codes([[255, 2]], "uint8"), codes([[-127, 1], [0, 5]]), codes([1, -2]), *RANGES],
        {"num_hidden": 2},
        expected=[[-32375, -6]],
        range=SUMS,
        refuses_non_finite=BIASED,
    ),
    case(
        "quantized_fully_connected",
        [drawn_codes(2, 3, 7), drawn_codes(5, 7), *ends(-1, 2, -3, 3)],
        {"num_hidden": 5, "flatten": False, "no_bias": True},
        refuses_non_finite=UNBIASED,
    ),
    # (x / 2 - 1) / 2 * 3 + 1 and (x / 2) / 4 * 1 - 2, in steps of 0.25.
    case(
        "quantized_batch_norm",
        [
            codes([[[[6, -2]], [[16, 120]]]]),
            *given([3, 1], [1, -2], [1, 0], [4, 16]),
            *ends(-63.5, 63.5),
        ],
        {"eps": 0, "fix_gamma": False, "min_calib_range": -2, "max_calib_range": 31.75},
        expected=[[[[16, -8]], [[0, 52]]]],
        range=(-2, 31.75),
        refuses_non_finite=refused(*NORM),
    ),
    case(
        "quantized_embedding",
        [indices([2, 0]), codes([[1, 2], [3, 4], [-5, 6]]), *ends(-2, 3)],
        {"input_dim": 3, "output_dim": 2},
        expected=[[-5, 6], [1, 2]],
        range=(-2, 3),
    ),
    case(
        "quantized_rnn",
        [codes([[[7]]], "uint8"), *given([0, 0, 1, 0, *[0] * 12], [[[9]]], [[[4]]]), *ends(2, 5)],
        {"mode": "lstm", "state_size": 1, "num_layers": 1, "state_outputs": True},
        expected=[[[HIDDEN]]],
        others=[[[[HIDDEN]]], [[[CELL]]]],
    ),
]
