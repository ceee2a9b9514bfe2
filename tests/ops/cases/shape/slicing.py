"""Cutting arrays along axes."""

from .. import ALL, Case, Input

TABLE = Input(values=[[1, 2, 3], [4, 5, 6]])

CASES = [
    Case("slice", [(4, 3, 2)], {"begin": (1,), "end": (-1,)}),
    Case(
        "slice",
        [TABLE],
        {"begin": (1, None), "end": (None, None), "step": (None, -2)},
        dtypes=ALL,
        expected=[[6, 4]],
    ),
    Case(
        "_unslice",
        [(2, 2, 3, 2)],
        {"begin": (0, 1), "end": (2, 3), "shape": (2, 4, 3, 2)},
        refuses_empty="but the slice has",
        fast=True,
    ),
    Case(
        "_unslice",
        [Input(values=[[6, 4]])],
        {"begin": (1, None), "end": (None, None), "step": (None, -2), "shape": (2, 3)},
        dtypes=ALL,
        expected=[[0, 0, 0], [4, 0, 6]],
        refuses_empty="but the slice has",
    ),
    Case("slice_axis", [(2, 5, 3)], {"axis": 1, "begin": 1, "end": 3}, fast=True),
    Case(
        "slice_axis",
        [(2, 3)],
        {"axis": 0, "begin": 0, "end": 2},
        fast=True,
        refuses_empty="no range in axis 0",
    ),
    Case(
        "slice_axis",
        [TABLE],
        {"axis": -1, "begin": -2, "end": None},
        fast=True,
        dtypes=ALL,
        expected=[[2, 3], [5, 6]],
    ),
    Case("SliceChannel", [(2, 6, 2)], {"num_outputs": 3}),
    Case(
        "SliceChannel",
        [(3,)],
        {"num_outputs": 3, "axis": 0, "squeeze_axis": True},
        refuses_empty="needs parts of size 1",
    ),
    Case(
        "SliceChannel",
        [TABLE],
        {"num_outputs": 3, "axis": -1, "squeeze_axis": True},
        dtypes=ALL,
        expected=[1, 4],
        others=[[2, 5], [3, 6]],
    ),
    Case(
        "_split_v2",
        [Input(values=[1, 2, 3])],
        {"indices": (), "axis": 0, "sections": 2},
        expected=[1, 2],
        others=[[3]],
    ),
    Case("_split_v2", [(2, 5)], {"indices": (0, 1, 3)}),
    Case(
        "_split_v2",
        [(2, 3)],
        {"indices": (0, 1), "axis": 0, "squeeze_axis": True},
        refuses_empty="needs parts of size 1",
    ),
]
