from .. import Case, given

PLANE = {"kernel": (2, 3), "layout": "NHWC"}

CASES = [
    Case(
        "Convolution",
        [(2, 3, 4, 4), (6, 2, 3, 2), (6,)],
        PLANE | {"num_filter": 6, "num_group": 2},
        fast=True,
    ),
    Case(
        "Deconvolution",
        [(1, 2, 3, 4), (4, 2, 3, 2)],
        PLANE | {"num_filter": 2, "stride": (2, 1)},
        fast=True,
    ),
    Case("Pooling", [(2, 4, 5, 3)], PLANE, fast=True),
    Case(
        "Pooling",
        [(1, 2, 3, 2, 4)],
        {"global_pool": True, "pool_type": "avg", "layout": "NDHWC"},
        fast=True,
    ),
    Case(
        "Convolution",
        given([[[1, 2], [3, 4], [5, 6]]], [[[1, 0], [0, 10]]]),
        {"kernel": (2,), "num_filter": 1, "no_bias": True, "layout": "NWC"},
        expected=[[[41], [63]]],
    ),
    Case(
        "Pooling",
        given([[[1, 6], [3, 4], [5, 2]]]),
        {"kernel": (2,), "layout": "NWC"},
        expected=[[[3, 6], [5, 4]]],
    ),
]
