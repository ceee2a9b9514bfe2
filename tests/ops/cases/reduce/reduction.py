"""Reductions and broadcasting."""

import numpy as np

from .. import ALL, Case, Input

TABLE = Input(values=[[1, 5, 3], [6, 2, 4]])
DISTINCT = Input((2, 3, 4), values=(np.arange(24) * 7 % 24).reshape(2, 3, 4))
OVER_ROWS = [
    {},
    {"keepdims": True},
    {"axis": (2, 0), "keepdims": True},
    {"axis": 1, "exclude": True},
]
CHOICES = [*OVER_ROWS, {"axis": -1}, {"axis": (0, 1, 2), "exclude": True}]
SKIPS, POSITION = "it leaves NaN out", "it gives a position"
NO_ELEMENT = "cannot reduce an empty axis"

CASES = [
    *(Case(name, [DISTINCT], attrs, dtypes=ALL) for name in ("sum", "mean") for attrs in CHOICES),
    *(
        Case(name, [DISTINCT], attrs, dtypes=ALL, refuses_empty=NO_ELEMENT * (attrs in OVER_ROWS))
        for name in ("max", "min")
        for attrs in CHOICES
    ),
    Case("sum", [TABLE], dtypes=ALL, expected=[21]),
    Case("sum", [(0, 3)], {"axis": 0}),
    Case("mean", [TABLE], {"axis": 1}, dtypes=ALL, expected=[3, 4]),
    Case("max", [TABLE], {"axis": 0}, dtypes=ALL, expected=[6, 5, 4], refuses_empty=NO_ELEMENT),
    Case("min", [TABLE], {"axis": 0, "exclude": True}, dtypes=ALL, expected=[1, 2]),
    Case(
        "argmax",
        [TABLE],
        {"axis": -1, "keepdims": True},
        dtypes=ALL,
        expected=[[1], [0]],
        drops_nan=POSITION,
    ),
    Case("argmax", [TABLE], dtypes=ALL, expected=[3], drops_nan=POSITION, refuses_empty=NO_ELEMENT),
    Case("broadcast_to", [(1, 3, 1)], {"shape": (2, 0, 4)}, refuses_empty="cannot broadcast"),
    Case(
        "broadcast_to",
        [Input(values=[[1], [2]])],
        {"shape": (2, 2)},
        dtypes=ALL,
        expected=[[1, 1], [2, 2]],
        refuses_empty="cannot broadcast",
    ),
    Case("prod", [Input(values=[[2, 0, 3], [2, 4, -1]])], {"axis": 1}, expected=[0, -8]),
    Case("prod", [(2, 3, 2)], {"axis": 1, "exclude": True, "keepdims": True}),
    Case("nansum", [Input(values=[2, float("nan"), 3])], expected=[5], drops_nan=SKIPS),
    Case("nansum", [(2, 3)], {"axis": 0}, drops_nan=SKIPS),
    Case("nanprod", [Input(values=[2, float("nan"), 3])], expected=[6], drops_nan=SKIPS),
    Case("nanprod", [(2, 3)], {"axis": 0}, drops_nan=SKIPS),
    Case(
        "argmin",
        [Input(values=[[3, 1, 4], [2, 6, 5]])],
        {"axis": 1},
        expected=[1, 0],
        drops_nan=POSITION,
    ),
    Case(
        "argmax_channel",
        [Input(values=[[3, 1, 4], [2, 6, 5]])],
        expected=[2, 1],
        drops_nan=POSITION,
    ),
]
