from math import log

from .. import SINGLE, Case, Input, scrambled

ODDS = Input(values=[0, log(3)])
LABEL = {"label": "label holds"}

CASES = [
    *(
        Case(op, [shape], attrs, fast="temperature" not in attrs)
        for op in ("softmax", "log_softmax")
        for shape, attrs in [
            ((3, 5), {}),
            ((2, 17, 3), {"axis": 1}),
            ((3, 2, 2, 2), {"axis": 0, "use_length": False}),
            ((3, 4), {"temperature": 2.5}),
            ((3, 4), {"temperature": -2.0}),
        ]
    ),
    Case("softmax", [(2, 3)], {"dtype": "float64"}),
    Case("softmax", [ODDS], fast=True, expected=[0.25, 0.75]),
    Case("softmax", [ODDS], {"temperature": 0.5}, expected=[0.1, 0.9]),
    Case("log_softmax", [Input(values=[0, 200])], fast=True, expected=[-200, 0]),
    Case(
        "softmax",
        [(2, 3, 2), Input(values=[[0, 1], [2, 3]])],
        {"use_length": True, "axis": 1},
        refuses_non_finite={"length": "length holds"},
    ),
    Case(
        "softmax",
        [Input(values=[[0, log(3), 9]]), Input(values=[2], dtype="int32")],
        {"use_length": True, "temperature": -1},
        expected=[[0.75, 0.25, 0]],
    ),
    Case("softmin", [(2, 3)], {"axis": 0, "temperature": 2}),
    Case("softmin", [ODDS], expected=[0.75, 0.25]),
    Case("SoftmaxActivation", [(2, 3, 2, 2)], {"mode": "channel"}, fast=True),
    Case("SoftmaxActivation", [Input(values=[[[0, log(3)]]])], expected=[[[0.25, 0.75]]]),
    Case(
        "softmax_cross_entropy", [(4, 3), Input((4,), 0, 3, whole=True)], refuses_non_finite=LABEL
    ),
    Case(
        "softmax_cross_entropy",
        [Input(values=[[0, log(3)], [0, 0]]), Input(values=[0, 1])],
        expected=[log(8)],
        refuses_non_finite=LABEL,
    ),
    # From MXNet 1.9.1.
    Case(
        "softmax",
        [scrambled(1, 3, 2, step=1 / 2)],
        {"axis": 1},
        fast=True,
        dtypes=SINGLE,
        expected=[[[0.736125, 0.628532], [0.099624, 0.231224], [0.164252, 0.140244]]],
    ),
    Case(
        "log_softmax",
        [scrambled(1, 3, 2)],
        {"axis": 1, "temperature": 2},
        dtypes=SINGLE,
        expected=[[[-0.306356, -0.464369], [-2.306356, -1.464369], [-1.806356, -1.964369]]],
    ),
    Case(
        "SoftmaxActivation",
        [scrambled(1, 3, 2, step=1 / 2)],
        {"mode": "channel"},
        dtypes=SINGLE,
        expected=[[[0.736125, 0.628532], [0.099624, 0.231224], [0.164252, 0.140244]]],
    ),
]
