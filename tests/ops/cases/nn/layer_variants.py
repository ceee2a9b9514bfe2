from .. import Case, Input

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
]
