from .. import Case, Input, given

PIXELS = given([[[200, 100, 0], [0, 250, 50]]])  # whose grey levels are 118.5 and 152.45
BATCH = [Input((2, 1, 3, 3), 0, 2)]
JITTER = {"brightness": 0.3, "contrast": 0.4, "saturation": 0.5, "hue": 0.2}


def by(name, factor, expected, dtypes=("float32",)):
    attrs = {"min_factor": factor, "max_factor": factor}
    return Case(f"_image_random_{name}", PIXELS, attrs, dtypes=dtypes, expected=[expected])


CASES = [
    by("brightness", 1.5, [[300, 150, 0], [0, 375, 75]]),
    by("contrast", 0, [[135.475] * 3] * 2),
    by("saturation", 0.5, [[159.25, 109.25, 59.25], [76.225, 201.225, 101.225]]),
    by("hue", 1.5, [[0, 100, 200], [250, 0, 200]]),
    *(
        Case(f"_image_random_{name}", BATCH, {"min_factor": 0.2, "max_factor": 1.6})
        for name in ("brightness", "contrast", "saturation", "hue")
    ),
    Case("_image_random_color_jitter", BATCH, JITTER),
    Case(
        "_image_random_color_jitter", given([[[4]]]), JITTER | {"brightness": 0}, expected=[[[4]]]
    ),
    Case("_image_random_lighting", BATCH),
    Case("_image_random_lighting", PIXELS, {"alpha_std": 0}, expected=PIXELS[0].values),
    # From MXNet 1.9.1.
    Case(
        "_image_adjust_lighting",
        given([[[0, 0, 0]]]),
        {"alpha": (1, 1, 1)},
        dtypes=("float32",),
        expected=[[[-27.565473, -33.167211, -35.214822]]],
    ),
]
