from .. import Case, Input, scrambled


def convolution(data, kernel, filters, **attrs):
    inputs = [data, (filters, data[1] // attrs.get("num_group", 1), *kernel)]
    inputs += [] if attrs.get("no_bias") else [(filters,)]
    return Case("Convolution", inputs, dict(kernel=kernel, num_filter=filters, **attrs), fast=True)


CASES = [
    convolution((2, 3, 7), (3,), 4),
    convolution((1, 4, 9), (2,), 6, stride=(2,), dilate=(3,), pad=(2,), num_group=2, layout="NCW"),
    convolution((2, 3, 5, 4), (3, 3), 5, pad=(1, 1), layout="NCHW"),
    convolution((1, 17, 3, 3), (1, 1), 19, no_bias=True),
    convolution((2, 2, 6, 5), (1, 1), 3, stride=(2, 2)),
    convolution((1, 2, 7, 6), (3, 2), 3, stride=(2, 1), dilate=(2, 3), pad=(0, 2)),
    convolution((1, 6, 4, 4), (2, 3), 9, num_group=3, pad=(1, 0)),
    convolution((2, 5, 5, 5), (3, 3), 5, num_group=5, stride=(2, 2), pad=(1, 1), no_bias=True),
    convolution((1, 3, 4, 4), (3, 3), 6, num_group=3),
    convolution((1, 2, 3, 4, 4), (2, 3, 1), 3, stride=(1, 2, 2), pad=(1, 1, 0), layout="NCDHW"),
    convolution((1, 4, 4, 3, 3), (2, 2, 2), 2, num_group=2, dilate=(2, 1, 1)),
    Case(
        "Convolution",
        [Input(values=[[[1, 2, 3, 4]]]), Input(values=[[[1, 10]]]), Input(values=[0.5])],
        {"kernel": (2,), "num_filter": 1, "pad": (1,), "stride": (2,)},
        fast=True,
        expected=[[[10.5, 32.5, 4.5]]],
    ),
    # From MXNet 1.9.1.
    Case(
        "Convolution",
        [scrambled(1, 4, 5, 4), scrambled(4, 2, 2, 3), Input(values=[1, -2, 3, 5])],
        {
            "kernel": (2, 3),
            "stride": (2, 3),
            "pad": (0, 2),
            "dilate": (2, 1),
            "num_filter": 4,
            "num_group": 2,
        },
        fast=True,
        expected=[
            [
                [[116, -1512], [-660, 572]],
                [[1395, -365], [761, 1043]],
                [[-633, -74], [173, -2034]],
                [[-27, 986], [523, 867]],
            ]
        ],
    ),
    Case(
        "Convolution",
        [scrambled(2, 2, 3, 4), scrambled(1, 2, 3, 3), Input(values=[7])],
        {"kernel": (3, 3), "stride": (1, 1), "pad": (1, 0), "num_filter": 1},
        fast=True,
        expected=[
            [[[-219, -120], [-440, 326], [-172, 56]]],
            [[[-63, 225], [434, -73], [254, -88]]],
        ],
    ),
    Case(
        "Convolution",
        [scrambled(1, 2, 3, 4, 3), scrambled(2, 1, 2, 2, 3), Input(values=[1, -2])],
        {
            "kernel": (2, 2, 3),
            "stride": (2, 1, 2),
            "pad": (1, 0, 1),
            "dilate": (1, 2, 1),
            "num_filter": 2,
            "num_group": 2,
        },
        fast=True,
        expected=[
            [
                [[[357, -55], [74, -44]], [[-53, -240], [572, -87]]],
                [[[466, -246], [511, 774]], [[413, 812], [-729, -145]]],
            ]
        ],
    ),
]
