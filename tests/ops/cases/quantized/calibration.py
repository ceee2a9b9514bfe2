from math import log

from .. import Case, given

NAME = "_contrib_calibrate_entropy"
EDGES = [-7, -5, -3, -1, 1, 3, 5, 7]
EXCEPTIONS = {
    "no_derivative": "it picks one of the edges, and is not for training",
    "refuses_non_finite": {"hist": "finite counts", "hist_edges": "finite"},
    "refuses_empty": "hist(_edges)? has shape",
}

CASES = [
    # All counts fit the three middle bins, which are then a level each.
    Case(
        NAME,
        given([0, 0, 1, 6, 3, 0, 0], EDGES),
        {"num_quantized_bins": 3},
        expected=[3],
        others=[[0]],
        **EXCEPTIONS,
    ),
    # Nothing is clipped, and the last level spreads (5, 5, 6) evenly.
    Case(
        NAME,
        given([9, 9, 2, 2, 5, 5, 6], EDGES),
        {"num_quantized_bins": 3},
        expected=[7],
        others=[[(10 * log(15 / 16) + 6 * log(18 / 16)) / 38]],
        **EXCEPTIONS,
    ),
]
