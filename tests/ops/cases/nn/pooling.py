import numpy as np

from .. import Case, Input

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


def distinct(shape):
    """Values far enough apart that a small step changes no maximum, even in float16."""
    size = int(np.prod(shape))
    values = (np.random.default_rng(size).permutation(size) - size // 2) / 16
    return Input(shape, values=values.reshape(shape))


def known(expected, fast=False, **attrs):
    return Case("Pooling", [ROW], attrs, fast=fast, expected=[[expected]])


CASES = [
    *(
        Case("Pooling", [distinct(shape)], dict(pool_type=kind, **attrs), fast=kind != "sum")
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
    known([1.5, 3.5, 3], kernel=(4,), stride=(2,), pad=(1,), pool_type="avg", **FULL),
    known([0, 1, 2, 3, 4, 5, 0], kernel=(1,), pad=(1,), pool_type="avg", count_include_pad=False),
    known([15], global_pool=True, pool_type="sum"),
]
