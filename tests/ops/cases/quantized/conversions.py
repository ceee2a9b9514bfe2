from .. import Input, given
from . import case, codes, drawn_codes, ends, refused

RANGED = refused("data", "min_range", "max_range")
LARGEST = 2**31 - 1

CASES = [
    # A step of 0.5. Ties go to the even code, and what lies outside to the last one.
    case(
        "quantize",
        [*given([-70, -1.2, 0.25, 0.75, 63.5, 99]), *ends(-2, 63.5)],
        {"out_type": "int8"},
        expected=[-128, -2, 0, 2, 127, 127],
        range=(-63.5, 63.5),
        refuses_non_finite=RANGED,
    ),
    case(
        "quantize",
        [*given([-3, 1, 5.1, 600]), *ends(0, 510)],
        expected=[0, 0, 3, 255],
        range=(0, 510),
        refuses_non_finite=RANGED,
    ),
    case(
        "quantize_v2",
        given([[-254, 3.2], [100, 0]]),
        expected=[[-127, 2], [50, 0]],
        range=(-254, 254),
        refuses_non_finite=refused("data"),
    ),
    case(
        "quantize_v2",
        given([0.1, 1, 70]),
        {"out_type": "auto", "min_calib_range": 0, "max_calib_range": 63.75},
        expected=[0, 4, 255],
        range=(0, 63.75),
        refuses_non_finite=refused("data"),
    ),
    case(
        "quantize_v2",
        [Input((2, 3, 4, 5), -40, 40)],
        {"out_type": "auto", "min_calib_range": -31.75, "max_calib_range": 1},
        refuses_non_finite=refused("data"),
    ),
    case("quantize_v2", [codes([3, 200], "uint8")], expected=[3, 200], range=(0, 255)),
    # Steps of 1 and then 4.
    case(
        "requantize",
        [codes([-508, 9, 400], "int32"), *ends(-LARGEST, LARGEST)],
        expected=[-127, 2, 100],
        range=(-508, 508),
        refuses_non_finite=refused("min_range", "max_range"),
    ),
    case(
        "requantize",
        [codes([-508, 9, 400, 600], "int32"), *ends(-LARGEST, LARGEST)],
        {"out_type": "auto", "min_calib_range": 0, "max_calib_range": 510},
        expected=[0, 4, 200, 255],
        range=(0, 510),
        refuses_non_finite=refused("min_range", "max_range"),
    ),
    case("dequantize", [codes([-127, 0, 3]), *ends(-1, 2.54)], expected=[-2.54, 0, 0.06]),
    case("dequantize", [codes([255, 10], "uint8"), *ends(0, 5.1)], expected=[5.1, 0.2]),
    case("dequantize", [codes([2**30, -(2**29)], "int32"), *ends(-8, 8)], expected=[4, -2]),
    case("dequantize", [drawn_codes(2, 3, 4, 5), *ends(-3, 2)]),
    # The scale is 255 / 127.5, and the shift 255 - 2 * 100.
    case(
        "quantize_asym",
        given([-27.5, 0, 10.2, 100]),
        expected=[0, 55, 75, 255],
        range=(2, 55),
        refuses_non_finite=refused("data"),
    ),
    case(
        "quantize_asym",
        given([-9, 0, 1, 99]),
        {"min_calib_range": -1, "max_calib_range": 50},
        expected=[0, 5, 10, 255],
        range=(5, 5),
        refuses_non_finite=refused("data"),
    ),
    case("quantize_asym", [codes([-128, 0, 127])], expected=[0, 128, 255], range=(1, 128)),
]
