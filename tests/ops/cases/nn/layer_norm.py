from .. import SINGLE, Case, Input, given, scrambled

STATISTICS = "no gradient passes the statistics that it outputs"


def norm(op, data, channels, **attrs):
    why = STATISTICS * ("output_mean_var" in attrs)
    return Case(op, [data, (channels,), (channels,)], attrs, no_derivative=why)


def known(op, inputs, expected, **attrs):
    return Case(op, [Input(values=x) for x in inputs], attrs, expected=expected)


CASES = [
    norm("LayerNorm", (2, 3, 5), 5),
    norm("LayerNorm", (2, 4, 2, 2), 4, axis=1, eps=0.1),
    norm("LayerNorm", (3, 4), 4, output_mean_var=True),
    norm("LayerNorm", (0, 4), 4),
    norm("InstanceNorm", (2, 3, 2, 3), 3),
    norm("GroupNorm", (2, 4, 3), 2, num_groups=2),
    norm("GroupNorm", (2, 3, 2, 2), 1, output_mean_var=True),
    *(
        Case("L2Normalization", [(2, 3, 2, 2)], {"mode": mode})
        for mode in ("instance", "channel", "spatial")
    ),
    known("LayerNorm", [[[1, 7]], [5, 10], [0, 1]], [[-3, 7]], eps=16),
    known("InstanceNorm", [[[[1, 7]]], [5], [1]], [[[-2, 4]]], eps=16),
    known("GroupNorm", [[[[1], [7]]], [5], [1]], [[[-2], [4]]], eps=16),
    known("L2Normalization", [[[1, 2, 2]]], [[0.2, 0.4, 0.4]], eps=16),
    # From MXNet 1.9.1.
    Case(
        "LayerNorm",
        [scrambled(1, 3, 2), *given([2, -3, 4], [1, 5, 0])],
        {"axis": 1, "eps": 0.5, "output_mean_var": True},
        no_derivative=STATISTICS,
        dtypes=SINGLE,
        expected=[[[3.535001, 3.324953], [7.716072, 5.697486], [-1.448572, -3.719925]]],
        others=[[[[-1.333333, 0.333333]]], [[[1.840894, 1.433721]]]],
    ),
    Case(
        "InstanceNorm",
        [scrambled(2, 2, 3), *given([2, -3], [1, 5])],
        {"eps": 0.5},
        dtypes=SINGLE,
        expected=[
            [[2.759765, -1.639648, 1.879883], [1.408966, 8.591034, 5]],
            [[3.639648, 0.120117, -0.759765], [8.620331, 5, 1.379669]],
        ],
    ),
    Case(
        "GroupNorm",
        [scrambled(1, 4, 2), *given([2, -3], [1, 5])],
        {"num_groups": 2, "eps": 0.5, "output_mean_var": True},
        no_derivative=STATISTICS,
        dtypes=SINGLE,
        expected=[
            [[3.205291, -1.544567], [-0.187465, 2.52674], [1.79753, 9.117462], [3.627513, 5.457496]]
        ],
        others=[[[-0.25, -0.75]], [[2.947457, 1.63936]]],
    ),
    Case(
        "L2Normalization",
        [scrambled(2, 2, 2)],
        {"mode": "instance"},
        dtypes=SINGLE,
        expected=[
            [[0.522233, -0.696311], [-0.348155, 0.348155]],
            [[0.301511, -0.904534], [0, -0.301511]],
        ],
    ),
    Case(
        "L2Normalization",
        [scrambled(2, 2, 2)],
        {"mode": "channel"},
        dtypes=SINGLE,
        expected=[[[0.83205, -0.894427], [-0.5547, 0.447214]], [[1, -0.948683], [0, -0.316228]]],
    ),
    Case(
        "L2Normalization",
        [scrambled(2, 2, 2)],
        {"mode": "spatial"},
        dtypes=SINGLE,
        expected=[[[0.6, -0.8], [-0.707107, 0.707107]], [[0.316228, -0.948683], [0, -1]]],
    ),
]
