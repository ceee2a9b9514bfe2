from .. import Case, Input, scrambled


def deconvolution(data, weight, **attrs):
    filters = weight[1] * attrs.get("num_group", 1)
    bias = [] if attrs.get("no_bias", True) else [(filters,)]
    attrs |= {"kernel": weight[2:], "num_filter": filters}
    return Case("Deconvolution", [data, weight, *bias], attrs)


CASES = [
    deconvolution((2, 3, 3, 2), (3, 2, 3, 2), stride=(2, 3), pad=(1, 0), adj=(1, 2), no_bias=False),
    deconvolution((1, 4, 3, 3), (4, 1, 2, 2), num_group=2, dilate=(2, 1)),
    deconvolution((1, 2, 3, 3), (2, 2, 3, 3), stride=(2, 2), target_shape=(6, 5)),
    deconvolution((1, 2, 2, 2, 2), (2, 1, 2, 1, 2), stride=(1, 2, 2), no_bias=False),
    deconvolution((0, 2, 3), (2, 1, 2)),
    Case(
        "Deconvolution",
        [Input(values=[[[1, 2]]]), Input(values=[[[1, 10, 100]]])],
        {"kernel": (3,), "stride": (2,), "num_filter": 1},
        expected=[[[1, 10, 102, 20, 200]]],
    ),
    # From PyTorch.
    Case(
        "Deconvolution",
        [scrambled(1, 4, 2, 2), scrambled(4, 2, 2, 3), Input(values=[1, -2, 3, 5])],
        {
            "kernel": (2, 3),
            "stride": (1, 2),
            "pad": (1, 1),
            "dilate": (2, 1),
            "adj": (0, 1),
            "num_filter": 4,
            "num_group": 2,
            "no_bias": False,
        },
        expected=[
            [
                [[144, 183, -104, -114], [-32, -131, 41, 43]],
                [[85, -74, -67, -27], [34, 61, 53, -4]],
                [[45, -46, 29, 37], [45, 61, 55, 97]],
                [[211, -69, 147, -97], [-30, -7, -30, -167]],
            ]
        ],
    ),
    Case(
        "Deconvolution",
        [scrambled(1, 2, 2, 2, 3), scrambled(2, 1, 3, 2, 2), Input(values=[1, -2])],
        {
            "kernel": (3, 2, 2),
            "stride": (2, 1, 1),
            "pad": (1, 1, 1),
            "dilate": (1, 2, 1),
            "num_filter": 2,
            "num_group": 2,
            "no_bias": False,
        },
        expected=[
            [
                [[[38, 25], [19, -26]], [[50, 15], [36, -68]], [[3, -7], [13, 32]]],
                [[[-49, -50], [-131, -24]], [[-194, -167], [-88, -96]], [[67, 40], [-178, 7]]],
            ]
        ],
    ),
]
