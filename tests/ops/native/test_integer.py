"""Our int8 layers. tests/exploring/drawn_calls/codes.py draws many more shapes."""

import numpy as np
import pytest
from support.codes import (
    ACTIVATIONS,
    WAYS,
    check,
    convolution,
    dense,
    forced_way,
    layer_call,
    run,
)
from support.native import kernels_of

import addback as mx
from addback.core import _native
from addback.ops.convolution_parts.integer_operands import MAX_DEPTH
from addback.ops.native.integer import MAX_DEPTHWISE_TAPS
from addback.ops.native.integer_algorithms import MAX_CHANNELS, Way

DIRECT, FLOATS = Way("direct"), Way("float32")
BYTES = ("uint8", "int8")
SQUARES = {
    "odd channels": (convolution(77, 3, 3, pad=1), (2, 35, 9, 10)),
    "one pixel": (convolution(16, 3, 3), (1, 1, 3, 3)),
    "dilated": (convolution(9, 3, 3, dilate=(2, 3), pad=(2, 1)), (1, 32, 11, 17)),
    "padding beyond the kernel": (convolution(33, 3, 3, pad=(4, 5)), (3, 6, 2, 1)),
    "many tiles": (convolution(8, 3, 3, pad=1), (2, 4, 30, 27)),
    "planes of a volume": (convolution(8, 1, 3, 3, pad=(0, 1, 1)), (2, 5, 3, 6, 5)),
}
OTHERS = {
    "stem": (convolution(24, 7, 7, stride=2, pad=3), (1, 3, 19, 21)),
    "1x1": (convolution(130, 1, 1), (2, 64, 7, 7)),
    "strided 1x1 in groups": (convolution(30, 1, 1, stride=2, groups=3), (2, 24, 7, 6)),
    "padded 1x1": (convolution(5, 1, 1, pad=2), (1, 8, 3, 3)),
    "streamed weights": (convolution(150, 3, 3, stride=2), (1, 70, 9, 9)),
    "narrow groups": (convolution(21, 3, 3, pad=1, groups=7), (1, 14, 6, 6)),
    "1-D": (convolution(17, 5, stride=3, dilate=2, pad=11), (3, 7, 40)),
    "3-D": (convolution(10, 3, 2, 3, stride=(2, 1, 1), pad=1, groups=2), (2, 6, 4, 5, 6)),
    "one row": (dense(100), (1, 5, 7, 9)),
    "many rows": (dense(19, flatten=False), (9, 23, 36)),
    "depthwise": (convolution(37, 3, 3, pad=1, groups=37), (2, 37, 5, 16)),
    "strided depthwise": (convolution(16, 3, 3, stride=2, pad=1, groups=16), (1, 16, 9, 31)),
    "5x5 depthwise": (convolution(19, 5, 5, pad=2, groups=19), (1, 19, 6, 22)),
    "strided 5x5 depthwise": (convolution(17, 5, 5, stride=2, pad=6, groups=17), (1, 17, 6, 33)),
    "7x7 depthwise": (convolution(21, 7, 7, pad=3, groups=21), (1, 21, 5, 23)),
    "dilated depthwise": (convolution(3, 2, 3, 3, dilate=2, stride=3, groups=3), (2, 3, 4, 6, 30)),
}
SMALL = {
    **dict.fromkeys(WAYS, (convolution(70, 3, 3, pad=1), (1, 6, 5, 6))),
    Way("depthwise"): (convolution(19, 3, 3, pad=1, groups=19), (1, 19, 3, 9)),
}


def name_of(value):
    return f"{value.name} {value.tile}" if isinstance(value, Way) else None


@pytest.fixture(autouse=True, params=["plain", "vnni"][: 1 + _native.has_vnni])
def instructions(request, monkeypatch):
    """A CPU with VNNI can also run the kernels of those without."""
    monkeypatch.setattr(_native, "has_vnni", request.param == "vnni")


@pytest.fixture
def routines(monkeypatch):
    """The int8 routines that were made, with their tiles."""
    made, make = [], _native.kernel

    def recording(name, parameters, **operands):
        if name.startswith("integer_"):
            name_of_way = name.removeprefix("integer_").replace("finish", "float32")
            made.append(Way(name_of_way, parameters.get("tile", 0)))
        return make(name, parameters, **operands)

    monkeypatch.setattr(_native, "kernel", recording)
    return made


@pytest.mark.parametrize(
    ("way", "case"),
    [
        *((way, case) for way in WAYS for case in SQUARES),
        *((w, c) for w in (DIRECT, FLOATS) for c in OTHERS),
    ],
    ids=name_of,
)
def test_the_sums(way, case, routines):
    layer, shape = (SQUARES | OTHERS)[case]
    dtype = "float32" if way == FLOATS else "int32"
    for data, weights, threads in [("uint8", "any", 1), ("int8", "gentle", 3), ("int8", "any", 64)]:
        with forced_way(way, threads):
            check(layer_call(layer, shape, data, dtype, weights))
    if "depthwise" in case:
        assert set(routines) == {Way("depthwise")}
    elif way != FLOATS or layer.name == "FullyConnected" or layer.num_group == 1:
        assert set(routines) == {way}


@pytest.mark.parametrize("way", SMALL, ids=name_of)
@pytest.mark.parametrize("dtype", [*BYTES, "float32"])
def test_what_follows_the_sums(way, dtype, routines):
    followers = [(None, None), ("uint8", "relu"), ("int8", None), ("int8", "clip"), (None, "clip")]
    with forced_way(way, 2):
        for i, inner in enumerate(ACTIVATIONS):
            for j, (residual, outer) in enumerate(followers):
                call = layer_call(*SMALL[way], BYTES[j % 2], dtype, "any", inner, residual, outer)
                check(call, req=("in place", "write", "add")[(i + j) % 3])
    assert set(routines) == {way}


@pytest.mark.parametrize("layout", ["default", "blocks of 8", "byte range", "no byte range"])
@pytest.mark.parametrize("req", ["write", "add", "in place"])
def test_any_layout_and_request(layout, req):
    with forced_way(DIRECT, 2):
        for dtype in ("int8", "int32"):
            call = layer_call(*SMALL[DIRECT], "int8", dtype, inner="relu", residual="int8")
            check(call, [layout], req)


def extremes(call):
    """With each filter at one end of its range, against data at one end of its own."""
    data, weight = call.inputs[:2]
    ends = np.resize([127, -128], len(weight)).reshape(-1, *[1] * (weight.ndim - 1))
    call = call.with_input("weight", ends).with_input("bias", 0)
    return [
        call.with_input("data", end) for end in (np.iinfo(data.dtype).min, np.iinfo(data.dtype).max)
    ]


@pytest.mark.parametrize("data", BYTES)
@pytest.mark.parametrize("tile", MAX_CHANNELS)
def test_winograd_holds_the_largest_sums_of_its_most_channels(tile, data, routines):
    way = Way("winograd", tile)
    for channels, wanted in [(MAX_CHANNELS[tile], way), (MAX_CHANNELS[tile] + 1, None)]:
        with forced_way(way, 1):
            for call in extremes(
                layer_call(convolution(2, 3, 3, pad=1), (1, channels, 4, 4), data)
            ):
                check(call)
        assert (routines.pop() == way) == bool(wanted)


@pytest.mark.parametrize("data", BYTES)
@pytest.mark.parametrize("tile", MAX_CHANNELS)
def test_winograd_holds_the_largest_transforms(tile, data):
    """Each pattern of signs along an axis is there, and so that of each row of the transforms."""

    def patterns(side, low, high):
        signs = 1 - 2 * (np.arange(2**side)[:, None] >> np.arange(side) & 1)
        return np.where(signs[:, None, :, None] * signs[:, None, None, :] > 0, high, low)

    side, limits = tile + 2, np.iinfo(data)
    images = patterns(side, limits.min, limits.max), patterns(side, limits.max, limits.min)
    call = layer_call(convolution(16, 3, 3), (2 * 2**side, 34, side, side), data)
    call = call.with_input("data", np.concatenate(images))
    call = call.with_input(
        "weight", np.concatenate([patterns(3, -128, 127), patterns(3, 127, -128)])
    )
    with forced_way(Way("winograd", tile), 1):
        check(call)


@pytest.mark.parametrize("data", BYTES)
@pytest.mark.parametrize("pair", [(64, 64), (64, 65), (-64, -64), (-64, -65), (127, -128)])
def test_no_pair_of_weights_saturates(pair, data):
    """One filter among others has it. Pairs above 128 take the slower instruction."""
    call = layer_call(dense(40), (7, 12), data, weights="gentle")
    call.inputs[1][21, 6:8] = pair
    with forced_way(DIRECT, 1):
        check(call.with_input("data", np.iinfo(data).max))


@pytest.mark.parametrize("data", BYTES)
@pytest.mark.parametrize(
    ("longest", "make"),
    [
        (MAX_DEPTH, lambda depth: (dense(2), (1, depth))),
        (MAX_DEPTHWISE_TAPS, lambda taps: (convolution(2, taps, groups=2), (1, 2, taps))),
    ],
)
def test_the_longest_sums_do_not_overflow(longest, make, data):
    with forced_way(DIRECT, 1):
        first, second = extremes(layer_call(*make(longest), data))
        assert check(first) == ["native"]
        check(second)
        for dtype in ("int32", "float32"):
            for call in extremes(layer_call(*make(longest + 7), data, dtype)):
                found, wanted = run(call)[0], call.op.reference(*call.inputs)
                np.testing.assert_allclose(found, wanted, rtol=1e-4 * (dtype == "float32"))


@pytest.mark.parametrize("way", SMALL, ids=name_of)
@pytest.mark.parametrize("name", ["scale", "step", "factor"])
def test_an_empty_range(way, name):
    call = layer_call(*SMALL[way], dtype="int8", inner="clip", residual="int8", outer="relu")
    with forced_way(way, 1):
        check(call.with_input(name, 0))


@pytest.mark.parametrize("way", SMALL, ids=name_of)
def test_what_is_not_finite_is_refused_or_kept(way):
    coded, real = (
        layer_call(*SMALL[way], dtype=dtype, inner="leaky", residual="int8", outer="relu")
        for dtype in ("uint8", "float32")
    )
    with forced_way(way, 1):
        for name in ("scale", "bias", "step", "factor"):
            for value in (np.nan, np.inf)[: 1 if name == "bias" else 2]:
                with pytest.raises(mx.MXNetError, match="NaN has no int8 code"):
                    run(coded.with_input(name, value))
        for name in ("scale", "bias", "step"):
            assert np.isnan(run(real.with_input(name, np.nan))[0]).all()
        assert (run(coded.with_input("bias", np.inf))[0] == 255).all()
        assert (run(coded.with_input("bias", -np.inf))[0] == 0).all()
        assert np.isposinf(run(real.with_input("bias", np.inf))[0]).all()


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_depthwise_weight_that_is_not_finite(value):
    coded, real = (
        layer_call(*SMALL[Way("depthwise")], dtype=dtype, weights="float32")
        for dtype in ("int8", "float32")
    )
    coded.inputs[1][17, 0, 1, 1] = real.inputs[1][17, 0, 1, 1] = value
    with pytest.raises(mx.MXNetError, match="NaN has no int8 code"):
        run(coded)
    is_finite = np.isfinite(run(real)[0])
    assert not is_finite[:, 17].any()
    assert np.delete(is_finite, 17, 1).all()


def kernels_in_plan(shape, **attributes):
    names = ["data", "weight", "min_data", "max_data", "min_weight", "max_weight"]
    sums = mx.sym.contrib.quantized_conv(*map(mx.sym.var, names), no_bias=True, **attributes)
    symbol, dtypes = mx.sym.contrib.dequantize(*sums), {"data": "uint8", "weight": "int8"}
    executor = symbol.simple_bind(mx.cpu(), "null", dtypes, data=shape)
    return [detail for _, detail in kernels_of(executor, "int8 Convolution")]


def test_the_plan_says_where_float32_is_faster():
    with forced_way(None, 1):
        narrow = kernels_in_plan((1, 64, 28, 28), kernel=(3, 3), num_filter=64, num_group=32)
        wide = kernels_in_plan((1, 256, 14, 14), kernel=(1, 1), num_filter=256)
    assert narrow == ["float32 is faster: depthwise"]
    assert wide == ["direct" if _native.lanes > 4 else "float32 is faster: direct"]
