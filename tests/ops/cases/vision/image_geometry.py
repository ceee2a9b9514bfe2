from .. import ALL, Case, given

IMAGE = given([[[1], [2], [3]], [[4], [5], [6]]])
BATCH = [(4, 2, 3, 3)]

CASES = [
    Case("_image_flip_left_right", IMAGE, dtypes=ALL, expected=[[[3], [2], [1]], [[6], [5], [4]]]),
    Case("_image_flip_top_bottom", IMAGE, dtypes=ALL, expected=[[[4], [5], [6]], [[1], [2], [3]]]),
    Case(
        "_image_random_flip_left_right", given([[[1, 2]], [[3, 4]]]), expected=[[[1, 2]], [[3, 4]]]
    ),
    Case("_image_random_flip_top_bottom", given([[[1, 2], [3, 4]]]), expected=[[[1, 2], [3, 4]]]),
    *(
        Case(f"_image_{kind}flip_{way}", BATCH)
        for kind in ("", "random_")
        for way in ("left_right", "top_bottom")
    ),
    Case(
        "_image_crop",
        IMAGE,
        {"x": 1, "y": 0, "width": 2, "height": 1},
        dtypes=ALL,
        expected=[[[2], [3]]],
        refuses_empty="too small",
    ),
    Case("_image_crop", BATCH, {"x": 0, "y": 1, "width": 2, "height": 1}),
    Case(
        "_image_resize",
        given([[[0], [8]]]),
        {"size": (4, 1)},
        dtypes=ALL,
        expected=[[[0], [2], [6], [8]]],
        refuses_empty="at least one pixel",
    ),
    Case("_image_resize", BATCH, {"size": 4, "keep_ratio": True, "interp": 0}),
    Case("_image_resize", [(1, 2, 5, 5)], {"size": (2, 3), "interp": 3}),
]
