from . import case, codes, drawn_codes, ends, refused

IMAGE = codes([[[[-8, 1, 5, 7], [-3, -2, 6, 9]]]])
WINDOW = {"kernel": (2, 2), "stride": (2, 2)}
# They stand for [-1, 2, 63.5] and [1, 10, 63.75].
OPERANDS = [codes([-2, 4, 127]), codes([4, 40, 255], "uint8"), *ends(-63.5, 63.5, 0, 63.75)]
RANGED = {"refuses_non_finite": refused("lhs_min", "lhs_max", "rhs_min", "rhs_max")}
PARTS = {"refuses_non_finite": refused("arg0_min", "arg0_max", "arg1_min", "arg1_max")}

CASES = [
    case(
        "quantized_act",
        [codes([-5, 0, 7]), *ends(-2, 3)],
        {"act_type": "relu"},
        expected=[0, 0, 7],
        range=(-2, 3),
    ),
    case("quantized_act", [drawn_codes(2, 3, 4, 4), *ends(-2, 3)], {"act_type": "relu"}),
    case(
        "quantized_flatten",
        [IMAGE, *ends(-2, 3)],
        expected=[[-8, 1, 5, 7, -3, -2, 6, 9]],
        range=(-2, 3),
    ),
    case("quantized_pooling", [IMAGE, *ends(-2, 3)], WINDOW, expected=[[[[1, 9]]]], range=(-2, 3)),
    case(
        "quantized_pooling",
        [IMAGE, *ends(-2, 3)],
        WINDOW | {"pool_type": "avg"},
        expected=[[[[-3, 7]]]],
        range=(-2, 3),
    ),
    case(
        "quantized_pooling",
        [drawn_codes(2, 3, 5, 5, dtype="uint8"), *ends(0, 3)],
        {"kernel": (3, 3), "stride": (2, 2), "pad": (1, 1)},
    ),
    # Steps of 1 and 2 become one of 2, and then steps of 1 and 1 do.
    case(
        "quantized_concat",
        [codes([[-8, 127]]), codes([[5]]), *ends(-127, 127, -10, 254)],
        {"num_args": 2},
        expected=[[-4, 64, 5]],
        range=(-127, 254),
        **PARTS,
    ),
    case(
        "quantized_concat",
        [codes([-127, 3]), codes([255, 41], "uint8"), *ends(-127, 127, 0, 255)],
        {"num_args": 2, "dim": 0},
        expected=[-63, 1, 127, 20],
        range=(-127, 255),
        **PARTS,
    ),
    case(
        "quantized_concat",
        [*(drawn_codes(2, n, 3, 3, dtype="uint8") for n in (3, 2)), *ends(0, 1, 0, 4)],
        {"num_args": 2},
        **PARTS,
    ),
    case(
        "quantized_elemwise_add",
        OPERANDS,
        {"min_calib_range": -127, "max_calib_range": 127},
        expected=[0, 12, 127],
        range=(-127, 127),
        **RANGED,
    ),
    # Each sum is half of the range.
    case(
        "quantized_elemwise_add",
        [codes([127, 0]), codes([0, -127]), *ends(-127, 127, -127, 127)],
        expected=[2**30, -(2**30)],
        range=(-254, 254),
        **RANGED,
    ),
    case(
        "quantized_elemwise_mul",
        OPERANDS,
        expected=[-8, 160, 32385],
        range=(-(2**28), 2**28),
        **RANGED,
    ),
    case(
        "quantized_elemwise_mul",
        OPERANDS,
        {"min_calib_range": -1, "max_calib_range": 31.75},
        expected=[-4, 80, 127],
        range=(-1, 31.75),
        **RANGED,
    ),
    case(
        "quantized_elemwise_mul",
        OPERANDS,
        {"enable_float_output": True},
        expected=[-1, 20, 4048.125],
    ),
]
