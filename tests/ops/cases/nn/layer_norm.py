from .. import Case, Input


def norm(op, data, channels, **attrs):
    smooth = "output_mean_var" not in attrs
    return Case(op, [data, (channels,), (channels,)], attrs, smooth=smooth)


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
]
