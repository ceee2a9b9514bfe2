from .. import SINGLE, Case, Input, scrambled

ROW = Input(values=[[[1, 2, 3, 4, 5]]])
FULL = {"pooling_convention": "full"}
GEOMETRIES = [
    ((2, 3, 7), {"kernel": (3,), "stride": (2,), "pad": (1,)}),
    ((2, 3, 4, 4), {"kernel": (2, 2), "stride": (2, 2)}),
    ((1, 5, 5, 4), {"kernel": (3, 2), "stride": (1, 2), "pad": (1, 1), "count_include_pad": False}),
    ((1, 2, 6, 5), dict(kernel=(3, 3), stride=(2, 2), **FULL)),
    ((1, 2, 3, 4, 4), {"kernel": (2, 3, 2), "stride": (1, 1, 2), "pad": (0, 1, 1)}),
    ((2, 3, 3, 4), {"global_pool": True}),
]


def known(expected, fast=False, **attrs):
    return Case("Pooling", [ROW], attrs, fast=fast, expected=[[expected]])


CASES = [
    *(
        Case(
            "Pooling",
            [scrambled(*shape, step=1 / 16)],
            dict(pool_type=kind, **attrs),
            fast=kind != "sum",
        )
        for kind in ("max", "avg", "sum")
        for shape, attrs in GEOMETRIES
    ),
    *(
        Case("Pooling", [Input(shape, low=0.5)], dict(pool_type="lp", p_value=p, **attrs))
        for p, (shape, attrs) in zip((1, 2, 3, 2, 3, 2), GEOMETRIES)
    ),
    known([2, 4], kernel=(2,), stride=(2,), fast=True),
    known([2, 4, 5], kernel=(2,), stride=(2,), fast=True, **FULL),
    known([3, 5, 5], kernel=(3,), stride=(2,), pooling_convention="same"),
    known([1, 3, 3], kernel=(3,), stride=(2,), pad=(1,), pool_type="avg", fast=True),
    known([1, 3, 3], kernel=(3,), stride=(2,), pad=(1, 1), pool_type="avg", fast=True),
    known([1.5, 3.5, 3], kernel=(4,), stride=(2,), pad=(1,), pool_type="avg", **FULL),
    known([0, 1, 2, 3, 4, 5, 0], kernel=(1,), pad=(1,), pool_type="avg", count_include_pad=False),
    known([15], global_pool=True, pool_type="sum"),
    # From MXNet 1.9.1.
    Case(
        "Pooling",
        [scrambled(1, 2, 3, 5)],
        {"pool_type": "max", "kernel": (2, 4), "stride": (2, 1), "pad": (1, 0)},
        fast=True,
        expected=[[[[13, 13], [10, 10]], [[1, -1], [14, 14]]]],
    ),
    Case(
        "Pooling",
        [scrambled(1, 1, 3, 4, 4)],
        {"pool_type": "max", "kernel": (2, 4, 2), "stride": (1, 2, 3), "pad": (0, 1, 1)},
        fast=True,
        expected=[[[[[21, 14], [13, 19]], [[17, 23], [17, 23]]]]],
    ),
    Case(
        "Pooling",
        [scrambled(1, 2, 3, 5)],
        {"pool_type": "avg", "kernel": (2, 4), "stride": (2, 1), "pad": (1, 0)},
        fast=True,
        expected=[[[[2.375, 3.5], [-1.375, -2.125]], [[-3.125, -3.375], [4, 1.5]]]],
    ),
    Case(
        "Pooling",
        [scrambled(1, 1, 3, 4, 4)],
        {
            "pool_type": "avg",
            "kernel": (2, 4, 2),
            "stride": (1, 2, 3),
            "pad": (0, 1, 1),
            "count_include_pad": False,
        },
        fast=True,
        dtypes=SINGLE,
        expected=[
            [
                [
                    [[9.666667, -8.666667], [0.666667, -3.916667]],
                    [[11.83333, -3.916667], [6.333333, -7.166667]],
                ]
            ]
        ],
    ),
    Case(
        "Pooling",
        [scrambled(1, 1, 3, 5)],
        {"pool_type": "sum", "kernel": (2, 3), "stride": (2, 1), "pooling_convention": "full"},
        expected=[[[[3, -3, -15], [11, 9, 4]]]],
    ),
    Case(
        "Pooling",
        [Input(values=[[[[1, 2, 4], [7, 3, 5]]]])],
        {"pool_type": "lp", "p_value": 3, "kernel": (2, 2)},
        dtypes=SINGLE,
        expected=[[[[7.236797, 6.073178]]]],
    ),
    Case(
        "Pooling",
        [scrambled(2, 2, 2, 4)],
        {"pool_type": "avg", "global_pool": True},
        fast=True,
        expected=[[[[-0.25]], [[0.125]]], [[[-0.125]], [[-1.75]]]],
    ),
]
