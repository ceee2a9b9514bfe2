from .. import Case, Input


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
]
