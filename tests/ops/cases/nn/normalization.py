from .. import Case, Input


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
        smooth=plain,
        dtypes=("float32", "float64"),
    )


def known(training, expected):
    values = [[[1], [7]], [2], [1], [3], [4]]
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
    known(training=True, expected=[[-1], [3]]),
    known(training=False, expected=[[-1], [5]]),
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
]
