from .. import SINGLE, Case, Input, given, scrambled

NORM_INPUTS = [(3, 2, 2, 2), (2,), (2,), (2,), Input((2,), 0.5, 2)]
WINDOW = {"kernel": (2, 2), "stride": (2, 2)}

CASES = [
    Case("BatchNorm_v1", NORM_INPUTS, {"fix_gamma": False}, dtypes=("float32",)),
    Case(
        "_contrib_SyncBatchNorm",
        NORM_INPUTS,
        {"fix_gamma": False, "key": "stage1", "ndev": 4},
        training=True,
        dtypes=("float32", "float64"),
    ),
    *(
        Case(
            "_contrib_BatchNormWithReLU", NORM_INPUTS, {"fix_gamma": False}, training, True, SINGLE
        )
        for training in (False, True)
    ),
    Case(
        "_contrib_BatchNormWithReLU",
        given([[1], [5]], [3], [1], [1], [2]),
        {"fix_gamma": False, "eps": 0, "momentum": 0.5},
        training=True,
        dtypes=SINGLE,
        expected=[[0], [4]],
        others=[[2], [3]],
    ),
    Case(
        "_contrib_SyncBatchNorm",
        given([[1], [5]], [1], [0], [1], [2]),
        {"eps": 12, "momentum": 0.5, "output_mean_var": True},
        training=True,
        dtypes=SINGLE,
        expected=[[-0.5], [0.5]],
        others=[[3], [4], [2], [3]],
        no_derivative="no gradient flows through the statistics",
    ),
    Case("Pooling_v1", [(1, 2, 4, 4)], WINDOW, fast=True),
    Case("Pooling_v1", [(1, 2, 3, 4)], WINDOW | {"pad": (1, 0)}),
    Case(
        "Pooling_v1",
        [Input(values=[[[[-3, -2, -1], [-6, -5, -4]]]])],
        WINDOW | {"pad": (0, 1)},
        expected=[[[[0, -1]]]],
    ),
    Case(
        "Pooling_v1",
        [Input(values=[[[[1, 2, 3], [4, 5, 7]]]])],
        WINDOW | {"pool_type": "avg", "pooling_convention": "full"},
        expected=[[[[3, 2.5]]]],
    ),
    # From MXNet 1.9.1's SyncBatchNorm, whose formula BatchNorm_v1 shares.
    *(
        Case(
            op,
            [scrambled(2, 2, 1, 2), *given([2, -3], [1, 5], [0.5, -1], [4, 9])],
            {"fix_gamma": False, "eps": 0.5, "momentum": 0.75} | own,
            training=True,
            dtypes=SINGLE,
            expected=[
                [[[3.544567, -1.205291]], [[8.20247, 0.882538]]],
                [[[2.187464, -0.52674]], [[4.542504, 6.372487]]],
            ],
            others=[[0.1875, -0.8125], [5.046875, 7.296875]],
        )
        for op, own in [("BatchNorm_v1", {}), ("_contrib_SyncBatchNorm", {"key": "stage2"})]
    ),
]
