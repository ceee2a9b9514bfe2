import numpy as np

from .. import Case, Input

# The second overlaps the first and the third by 0.6, and the fourth is of another class.
BOXES = [[0, 4, 0, 0, 4, 1], [0, 3, 1, 0, 5, 1], [0, 2, 2, 0, 6, 1], [1, 5, 0, 0, 4, 1]]
NONE = [-1] * 6
TARGETS = "boxes that it computes pass no gradient on"
COMPARED = "entries are ranked and dropped by comparisons"

CASES = [
    Case(
        "_contrib_box_nms",
        [Input(values=BOXES)],
        expected=[BOXES[3], BOXES[2], NONE, NONE],
        drops_nan=COMPARED,
    ),
    Case(
        "_contrib_box_nms",
        [Input(values=BOXES)],
        {"id_index": 0, "topk": 3, "out_format": "center"},
        no_derivative="classes are whole numbers",
        expected=[[1, 5, 2, 0.5, 4, 1], [0, 4, 2, 0.5, 4, 1], NONE, NONE],
        drops_nan=COMPARED,
    ),
    Case(
        "_contrib_box_nms",
        [Input((2, 5, 6), low=0, high=1)],
        {"overlap_thresh": 0.1, "valid_thresh": 0.2, "in_format": "center"},
        drops_nan=COMPARED,
    ),
    Case(
        "_contrib_box_iou",
        [Input(values=[[0, 0, 2, 2]]), Input(values=[[1, 0, 4, 2], [3, 3, 4, 4], [1, 1, 1, 1]])],
        no_derivative=TARGETS,
        expected=[[0.25, 0, 0]],
    ),
    Case(
        "_contrib_box_decode",
        [Input(values=[[[1, 0, 0, 5]]]), Input(values=[[[0, 0, 4, 2]]])],
        {"std0": 0.5, "clip": np.log(2), "format": "corner"},
        no_derivative=TARGETS,
        expected=[[[2, -1, 6, 3]]],
    ),
    Case(
        "_contrib_box_encode",
        [
            Input(values=values)
            for values in (
                [[0, 1]],
                [[0, 0]],
                [[[0, 0, 1, 1], [0, 0, 4, 2]]],
                [[[2, -1, 6, 3]]],
                [0, 1, 0, 0],
                [0.5, 1, 1, 1],
            )
        ],
        no_derivative=TARGETS,
        expected=[[[0, 0, 0, 0], [1, -1, 0, np.log(2)]]],
        others=[[[[0] * 4, [1] * 4]]],
        drops_nan="a sample counts if it compares above 0.5",
        refuses_non_finite={"matches": "matches holds"},
    ),
    Case(
        "_contrib_bipartite_matching",
        [Input(values=[[3, 1], [9, 8], [2, 4]])],
        {"threshold": 0},
        expected=[-1, 0, 1],
        others=[[1, 2]],
        drops_nan=COMPARED,
    ),
    Case(
        "_contrib_bipartite_matching",
        [Input(values=[[[3, 1], [9, 8], [2, 4]]])],
        {"threshold": 5, "is_ascend": True, "topk": 1},
        expected=[[1, -1, -1]],
        drops_nan=COMPARED,
    ),
]
