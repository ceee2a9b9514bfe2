from .. import SINGLE, Case, Input, given, scrambled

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
    # From MXNet 1.9.1.
    Case(
        "BilinearSampler",
        [scrambled(1, 2, 2, 3), Input(values=[[[[-0.75, 0.25, 1.25]], [[0.5, -0.25, 0.75]]]])],
        expected=[[[[0.6875, -1.875, -1.03125]], [[-2.8125, -1.5625, 2.90625]]]],
    ),
    Case(
        "GridGenerator",
        [scrambled(1, 2, 2, 3, step=1 / 4)],
        {"transform_type": "warp"},
        expected=[[[[0, -0.25, 1.75], [-0.5, -1.5, 0.5]], [[-0.5, -2.5, -3], [-1.5, 1, 3.5]]]],
    ),
    Case(
        "GridGenerator",
        given([[2, -3, 1, 4, 0.5, -1]]),
        AFFINE,
        expected=[[[[2, 4, 6], [-4, -2, 0]], [[-5.5, -1.5, 2.5], [-4.5, -0.5, 3.5]]]],
    ),
    Case(
        "SpatialTransformer",
        [scrambled(1, 1, 3, 4), Input(values=[[0.5, -0.125, 0.25, 0.125, 0.375, -0.0625]])],
        AFFINE | {"sampler_type": "bilinear"},
        dtypes=SINGLE,
        expected=[[[[-0.324219, 1.707031, -0.863281], [-2.753906, -0.445312, 0.535156]]]],
    ),
]
