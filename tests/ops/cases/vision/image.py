from .. import Case, Input

CASES = [
    Case(
        "_image_to_tensor",
        [Input(values=[[[0, 51], [255, 102]]])],
        dtypes=("uint8", "float32"),
        expected=[[[0, 1]], [[0.2, 0.4]]],
    ),
    Case("_image_to_tensor", [(2, 2, 4, 3)]),
    Case(
        "_image_normalize",
        [Input(values=[[[1, 3]], [[2, 6]]])],
        {"mean": (1, 4), "std": 2},
        expected=[[[0, 1]], [[-1, 1]]],
        refuses_empty="has 0 channels",
    ),
    Case("_image_normalize", [(2, 3, 2, 2)], {"std": (1, 2, 4)}),
]
