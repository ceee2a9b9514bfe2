from .. import Case, Input

AFFINE = {"transform_type": "affine", "target_shape": (2, 3)}

CASES = [
    Case(
        "BilinearSampler",
        [Input(values=[[[[0, 2], [4, 6]]]]), Input(values=[[[[0, 2, 9]], [[0, 0, 0]]]])],
        expected=[[[[3, 2, 0]]]],
    ),
    Case("BilinearSampler", [(2, 2, 3, 4), Input((2, 2, 2, 3), low=-1.5, high=1.5)]),
    Case(
        "GridGenerator",
        [Input(values=[[2, 0, 1, 0, 1, 0]])],
        AFFINE,
        expected=[[[[-1, 1, 3], [-1, 1, 3]], [[-1, -1, -1], [1, 1, 1]]]],
    ),
    Case("GridGenerator", [(2, 2, 3, 4)], {"transform_type": "warp"}),
    Case(
        "SpatialTransformer",
        [(2, 2, 3, 4), Input((2, 6), low=-0.7, high=0.7)],
        AFFINE | {"sampler_type": "bilinear"},
    ),
]
