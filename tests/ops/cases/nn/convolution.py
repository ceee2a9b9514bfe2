from .. import Case, Input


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
]
