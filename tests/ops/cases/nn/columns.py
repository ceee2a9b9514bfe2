from .. import Case, given

WINDOW = {"kernel": (2, 3), "stride": (2, 1), "dilate": (1, 2), "pad": (1, 1)}

CASES = [
    Case("im2col", [(2, 2, 3, 4)], WINDOW),
    Case(
        "im2col",
        given([[[1, 2, 3]]]),
        {"kernel": (2,), "pad": (1,)},
        expected=[[[0, 1, 2, 3], [1, 2, 3, 0]]],
    ),
    Case("col2im", [(2, 12, 4)], {"output_size": (3, 4), **WINDOW}),
    Case(
        "col2im",
        given([[[1, 2], [10, 20]]]),
        {"output_size": (3,), "kernel": (2,)},
        expected=[[[1, 12, 20]]],
    ),
]
