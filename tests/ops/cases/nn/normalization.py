from .. import SINGLE, Case, Input, given, scrambled
from .layer_norm import STATISTICS


def batch_norm(shape, training, **attrs):
    channels = (shape[attrs.get("axis", 1)],)
    drawn = [Input(channels, low) for low in (0.5, -2, -2, 0.5)]
    plain = not attrs.get("output_mean_var")
    return Case(
        "BatchNorm",
        [shape, *drawn],
        attrs,
        training=training,
        fast=plain,
        no_derivative=STATISTICS * (training and not plain),
        dtypes=("float32", "float64"),
    )


def known(training, expected):
    # In a batch of two the data's gradient would be 0 but for rounding.
    values = [[[1], [7], [7], [1]], [2], [1], [3], [4]]
    inputs = [Input(values=x, dtype="float32" if i else None) for i, x in enumerate(values)]
    attrs = {"eps": 1e-12, "fix_gamma": False}
    return Case(
        "BatchNorm", inputs, attrs, training, dtypes=("float32", "float16"), expected=expected
    )


CASES = [
    *(
        batch_norm(shape, training, **attrs)
        for training in (False, True)
        for shape, attrs in [
            ((2, 3, 3, 2), {"fix_gamma": False}),
            ((6, 5), {}),
            ((3, 2, 5), {"axis": -1, "fix_gamma": False, "momentum": 0.5, "eps": 1e-5}),
            ((2, 2, 3, 2, 2), {"axis": 2, "fix_gamma": False}),
            ((2, 17, 2, 2), {"use_global_stats": True, "fix_gamma": False}),
            ((5, 3), {"output_mean_var": True, "fix_gamma": False}),
        ]
    ),
    known(training=True, expected=[[-1], [3], [3], [-1]]),
    known(training=False, expected=[[-1], [5], [5], [-1]]),
    Case("LRN", [(2, 7, 3, 2)], {"nsize": 5}, fast=True),
    Case("LRN", [(1, 17, 2, 2)], {"nsize": 3, "alpha": 0.5, "beta": 0.6, "knorm": 1.5}, fast=True),
    Case("LRN", [(2, 2, 2, 3)], {"nsize": 7, "alpha": 1.0}, fast=True),
    Case("LRN", [(1, 17, 2, 2)], {"nsize": 7, "alpha": 1.0}, fast=True),
    Case("LRN", [(1, 3, 2, 2)], {"nsize": 1, "alpha": 1.0}, fast=True),
    Case(
        "LRN",
        [Input(values=[[[[1]], [[2]], [[3]]]])],
        {"nsize": 3, "alpha": 3, "beta": 1, "knorm": 1},
        fast=True,
        expected=[[[[1 / 6]], [[2 / 15]], [[3 / 14]]]],
    ),
    # From MXNet 1.9.1.
    Case(
        "BatchNorm",
        [scrambled(2, 2, 2), *given([2, -3], [1, 5], [0.5, -1], [4, 9])],
        {"fix_gamma": False, "eps": 0.5, "momentum": 0.75},
        training=True,
        dtypes=SINGLE,
        expected=[
            [[3.544567, -1.205291], [8.20247, 0.882538]],
            [[2.187464, -0.52674], [4.542504, 6.372487]],
        ],
        others=[[0.1875, -0.8125], [5.046875, 7.296875]],
    ),
    Case(
        "BatchNorm",
        [scrambled(2, 2, 2), *given([2, -3], [1, 5], [0.5, -1], [4, 9])],
        {"axis": 2, "eps": 0.5},
        dtypes=SINGLE,
        expected=[
            [[2.178511, 4.026671], [-0.178511, 5.973329]],
            [[1.235702, 4.351114], [0.764298, 5]],
        ],
    ),
    Case(
        "BatchNorm",
        [scrambled(2, 2, 2), *given([2, -3], [1, 5], [0.5, -1], [4, 9])],
        {"output_mean_var": True, "eps": 0.5},
        training=True,
        no_derivative=STATISTICS,
        dtypes=SINGLE,
        expected=[
            [[2.272284, -0.102646], [3.93251, 6.372487]],
            [[1.593732, 0.23663], [5.152499, 4.542504]],
        ],
        others=[[-0.75, -0.25], [0.339276, 0.609994], [0.375, -0.925], [4.41875, 8.318749]],
    ),
    Case(
        "LRN",
        [scrambled(1, 4, 1, 2)],
        {"nsize": 3, "alpha": 0.5, "beta": 0.75, "knorm": 2},
        fast=True,
        dtypes=SINGLE,
        expected=[
            [
                [[1.028678, -1.139754]],
                [[-0.665907, 0.473212]],
                [[0.457906, -0.99886]],
                [[0, -0.377395]],
            ]
        ],
    ),
]
