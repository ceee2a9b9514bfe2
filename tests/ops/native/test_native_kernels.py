"""The native convolutions, BatchNorm and max pooling, against the float64 reference."""

import os
import subprocess
import sys
from functools import partial
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.native import Problem, Run, forced, kernels_of

import addback as mx
from addback.core import _native
from addback.ops.native import algorithms

S = mx.sym
TOLERANCE = 1e-5  # of an array's largest element, for Winograd too
SAME_3X3 = {"kernel": (3, 3), "pad": (1, 1)}

runs = st.builds(
    Run,
    st.sampled_from([1, 2, 3, 7]),
    st.tuples(*[st.sampled_from(["write", "add", "null"])] * 3),
    st.sampled_from(["channels last", "channels last", "byte range", "blocks of 8"]),
)
# Only a thread count with factors can be split over both pixels and filters.
FIXED_RUNS = [Run(1), Run(2, ("add",)), Run(3), Run(6, ("add", "write")), Run(7, ("write", "add"))]
channel_counts = st.sampled_from([1, 2, 3, 5, 8, 13, 16, 17, 27, 33, 50, 67])


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


@st.composite
def images(draw, window, channels=channel_counts):
    """A shape that the window fits, from the smallest up."""
    axes = zip(window["kernel"], window.get("dilate", (1, 1, 1)), window["pad"])
    least = [max(dilate * (kernel - 1) + 1 - 2 * pad, 1) for kernel, dilate, pad in axes]
    sizes = [size + draw(st.integers(0, 22 // len(least))) for size in least]
    return (draw(st.integers(1, 3)), draw(channels), *sizes)


@st.composite
def windows(draw):
    rank = draw(st.sampled_from([2, 2, 1, 3]))
    most = 3 if rank == 3 else 5
    ranges = {"kernel": (1, most), "stride": (1, 3), "dilate": (1, 3), "pad": (0, most)}
    return {name: draw(st.tuples(*[st.integers(*r)] * rank)) for name, r in ranges.items()}


@st.composite
def winograd_windows(draw, tile):
    """3x3, dilated or with stride 2, and perhaps with any first axis."""
    window = {"kernel": (3, 3), "stride": (1, 1), "dilate": (1, 1), "pad": draw(pairs(0, 3))}
    others = [{}, {"dilate": draw(pairs(1, 5))}, *[{"stride": (2, 2)}] * (tile == 4)]
    window |= draw(st.sampled_from(others))
    if draw(st.booleans()):
        return window
    first = {name: draw(st.integers(1, 3)) - (name == "pad") for name in window}
    return {name: (first[name], *sizes) for name, sizes in window.items()}


def transforming(late):
    """Winograd's weights are all transformed late, or all kept in their transformed form."""
    return mock.patch.object(algorithms, "_transforms_late", lambda *_: late)


def finished(value, has_residual, activation, limits=(-0.7, 0.9)):
    value = value + S.var("residual") if has_residual else value
    return {None: value, "relu": S.relu(value), "clip": S.clip(value, *limits)}[activation]


activations = st.sampled_from([None, "relu", "clip"])


def check_convolution(shape, attributes, tile, runs):
    problem = Problem(S.Convolution(S.var("data"), name="conv", **attributes), shape)
    for run in runs:
        with forced(run.threads, tile):
            executor = problem.check_executor(run, TOLERANCE)
            problem.check_call(partial(mx.nd.Convolution, **attributes), run, TOLERANCE)
        expected = ("native", algorithm(shape, attributes, tile))
        # Under a stride, some gradients are direct.
        others = {("native", "direct")} if tile and max(attributes["stride"]) > 1 else set()
        assert {expected} <= kernels_of(executor) <= {expected, *others}


def algorithm(shape, attributes, tile):
    groups = attributes.get("num_group", 1)
    is_narrow = _native.lanes % (shape[1] // groups) == 0
    if groups > 1 and shape[1] == attributes["num_filter"] and is_narrow:
        return "depthwise"
    if tile and attributes["kernel"][-2] == 7:
        return "winograd rows"
    return f"winograd {tile}x{tile}" if tile else "direct"


@settings(max_examples=50)
@given(st.data(), windows(), channel_counts, st.booleans(), runs)
def test_direct(data, window, filters, no_bias, run):
    attributes = window | {"num_filter": filters, "no_bias": no_bias}
    check_convolution(data.draw(images(window)), attributes, 0, [run])


@settings(max_examples=40)
@given(st.data(), windows(), st.booleans(), runs)
def test_depthwise(data, window, no_bias, run):
    shape = data.draw(images(window, channel_counts.filter(lambda count: count > 1)))
    attributes = window | {"num_filter": shape[1], "num_group": shape[1], "no_bias": no_bias}
    check_convolution(shape, attributes, 0, [run])


@settings(max_examples=40)
@given(st.data(), windows(), st.sampled_from([2, 3, 9]), runs)
def test_groups(data, window, groups, run):
    sizes = st.sampled_from([1, 2, 4, 8, 16, 3, 21])
    channels = data.draw(sizes)
    is_wide = sizes.filter(lambda count: count * channels >= algorithms.MIN_GROUP_WEIGHTS)
    filters = data.draw(st.just(channels) | is_wide)
    attributes = window | {"num_filter": groups * filters, "num_group": groups}
    check_convolution(data.draw(images(window, st.just(groups * channels))), attributes, 0, [run])


@pytest.mark.parametrize("tile", [2, 4])
@settings(max_examples=40)
@given(st.data(), st.booleans(), st.booleans(), runs)
def test_winograd(tile, data, late, no_bias, run):
    window = data.draw(winograd_windows(tile))
    attributes = window | {"num_filter": data.draw(channel_counts), "no_bias": no_bias}
    with transforming(late):
        check_convolution(data.draw(images(window)), attributes, tile, [run])


@settings(max_examples=30)
@given(st.data(), st.sampled_from([1, 3, 4, 13]), channel_counts, st.booleans(), runs)
def test_winograd_on_rows(data, channels, filters, no_bias, run):
    first = data.draw(st.none() | st.tuples(*[st.integers(1, 3)] * 2, st.integers(0, 2)))
    last = data.draw(st.tuples(st.integers(1, 7), st.integers(1, 3), st.integers(0, 8)))
    axes = [first, (7, 2, data.draw(st.integers(0, 8))), last]
    window = dict(zip(("kernel", "stride", "pad"), zip(*filter(None, axes))))
    attributes = window | {"num_filter": filters, "no_bias": no_bias}
    check_convolution(data.draw(images(window, st.just(channels))), attributes, 4, [run])


@pytest.mark.parametrize("kind", ["direct", "depthwise", "winograd 2x2", "winograd 4x4"])
@settings(max_examples=10)
@given(images(SAME_3X3, st.sampled_from([3, 16, 37, 67])), st.booleans(), activations, runs)
def test_folded_norm_residual_and_activation(kind, shape, has_residual, activation, run):
    tile = {"winograd 2x2": 2, "winograd 4x4": 4}.get(kind, 0)
    groups = shape[1] if kind == "depthwise" else 1
    value = S.Convolution(S.var("data"), num_filter=shape[1], num_group=groups, **SAME_3X3)
    # Rounding is relative to the largest sum, about 20 here, which narrower limits would hide.
    symbol = finished(S.BatchNorm(value, fix_gamma=False), has_residual, activation, (-3, 4))
    problem = Problem(symbol, shape, training=False)
    with forced(run.threads, tile):
        executor = problem.check_executor(run._replace(requests=("null",)), TOLERANCE)
    assert kernels_of(executor) == {("native", kind)}


def square(kernel, filters, stride=1, **others):
    window = {"kernel": (kernel,) * 2, "pad": (kernel // 2,) * 2, "stride": (stride,) * 2}
    return window | {"num_filter": filters} | others


LARGE = {
    "weights that stream past several blocks": ((2, 72, 13, 13), square(3, 83)),
    "threads that split the filters": ((1, 24, 3, 3), square(3, 445)),
    "threads that split pixels and filters": ((1, 128, 5, 3), square(1, 128)),
    "several blocks of pixels in each thread": ((3, 3, 53, 51), square(7, 21, stride=2)),
    "pixels that no window reads": ((2, 50, 15, 14), square(1, 67, stride=2)),
    "several blocks of rows in each thread": ((3, 37, 41, 23), square(3, 37, num_group=37)),
    "the largest depthwise window": ((2, 19, 15, 23), square(11, 19, stride=2, num_group=19)),
    "chunks of depth, in two passes": ((1, 131, 4, 5), square(3, 531)),
    "chunks of depth within joined taps": ((1, 23, 11, 13), square(7, 19)),
    "taps that meet only padding": ((1, 50, 9, 17), square(3, 19, dilate=(8, 8), pad=(8, 8))),
    "threads that take whole groups": ((2, 126, 13, 11), square(3, 147, num_group=21)),
    "groups within a vector": ((2, 44, 13, 23), square(3, 44, num_group=11)),
    "5x5 windows that share their loads": ((1, 70, 3, 25), square(5, 70, num_group=70)),
    "the same for 7x7": ((1, 11, 4, 26), square(7, 11, num_group=11)),
    "5x5 with stride 2": ((1, 12, 6, 49), square(5, 12, stride=2, num_group=6)),
}
LARGE_WINOGRAD = {
    "small weights, several blocks in each thread": ((4, 9, 45, 43), 19),
    "medium weights": ((2, 70, 23, 21), 67),
    "large weights, several blocks for all threads": ((1, 131, 37, 37), 126),
    "channels in two rounds": ((1, 549, 6, 7), 21),
    "few filters, so the products are shared out by tiles too": ((1, 8, 17, 18), 8),
    "few tiles, whose channels are shared out": ((1, 135, 7, 6), 150),
}


@pytest.mark.parametrize("branch", LARGE)
def test_branches_of_direct_and_depthwise(branch):
    check_convolution(*LARGE[branch], 0, FIXED_RUNS)


@pytest.mark.parametrize(
    ("tile", "stride", "late"), [(2, 1, False), (4, 1, False), (4, 1, True), (4, 2, True)]
)
@pytest.mark.parametrize("branch", LARGE_WINOGRAD)
def test_branches_of_winograd(branch, tile, stride, late):
    shape, filters = LARGE_WINOGRAD[branch]
    with transforming(late):
        check_convolution(shape, square(3, filters, stride), tile, [*FIXED_RUNS, Run(17)])


@pytest.mark.parametrize("shape", [(2, 3, 45, 47), (1, 3, 26, 301)])
def test_branches_of_winograd_on_rows(shape):
    check_convolution(shape, square(7, 83, stride=2), 4, FIXED_RUNS)
    value = S.BatchNorm(S.Convolution(S.var("data"), **square(7, 83, stride=2)), fix_gamma=False)
    problem = Problem(finished(value, True, "relu"), shape, training=False)
    with forced(2, 4):
        executor = problem.check_executor(Run(2, ("null",)), TOLERANCE)
    assert kernels_of(executor) == {("native", "winograd rows")}


@pytest.mark.parametrize(("channels", "side"), [(64, 56), (128, 28), (256, 14), (512, 7)])
def test_winograd_error_on_resnet_layers(channels, side):
    symbol = S.Convolution(S.var("data"), **square(3, channels, no_bias=True))
    problem = Problem(symbol, (1, channels, side, side), transform=lambda data: data.clip(0))
    for tile in (2, 4):
        with forced(2, tile):
            executor = problem.check_executor(Run(layout="default"), TOLERANCE)
        assert kernels_of(executor) == {("native", f"winograd {tile}x{tile}")}


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("tile", [2, 4])
def test_winograd_keeps_a_non_finite_pixel_within_its_tiles(tile, value):
    shape, rng = (2, 9, 13, 11), np.random.default_rng(0)
    symbol = S.Convolution(S.var("data"), name="conv", **square(3, 10, no_bias=True))
    with forced(2, tile):
        executor = symbol.simple_bind(mx.cpu(), grad_req="null", data=shape)
        assert kernels_of(executor) == {("native", f"winograd {tile}x{tile}")}
    data, weight = rng.standard_normal(shape), rng.standard_normal((10, 9, 3, 3))
    clean = executor.forward(data=data, conv_weight=weight)[0].asnumpy()
    for y, x in [(0, 0), (3, 4), (5, 6), (8, 1), (12, 10)]:
        spoiled = data.copy()
        spoiled[0, 8, y, x] = value
        found = executor.forward(data=spoiled)[0].asnumpy()
        assert not np.isfinite(found[0, :, max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2]).any()
        spans = (slice(max(i - 1, 0) // tile * tile, ((i + 1) // tile + 1) * tile) for i in (y, x))
        tiles = (0, ..., *spans)
        found[tiles] = clean[tiles]
        np.testing.assert_array_equal(found, clean)


@pytest.mark.parametrize("grad_req", ["null", "write"])
def test_preferring_onednn_turns_winograd_off(grad_req):
    symbol = S.Convolution(S.var("data"), **square(3, 64))
    bind = partial(symbol.simple_bind, mx.cpu(), grad_req=grad_req, data=(4, 64, 28, 28))
    assert kernels_of(bind()) == {("native", "winograd 4x4")}
    with mx.kernels.prefer("onednn"):
        executor = bind()
    assert "winograd" not in str(executor.plan())
    assert {library for library, _ in kernels_of(executor)} == {"onednn"}


def check_norm(shape, attributes, training, has_residual, activation, runs):
    value = S.BatchNorm(S.var("data"), name="norm", **attributes)
    symbol = finished(value, has_residual, activation)
    problem = Problem(symbol, shape, training, lambda data: 2 * data + 3)
    for run in runs:
        with forced(run.threads):
            executor = problem.check_executor(run, TOLERANCE)
            if symbol is value:
                problem.check_call(partial(mx.nd.BatchNorm, **attributes), run, TOLERANCE)
        assert {library for library, _ in kernels_of(executor, "BatchNorm")} == {"native"}


@settings(max_examples=60)
@given(
    st.tuples(st.integers(3, 5), channel_counts, st.lists(st.integers(1, 7), max_size=3)),
    st.fixed_dictionaries(
        {
            "fix_gamma": st.booleans(),
            "use_global_stats": st.sampled_from([False, False, True]),
            "eps": st.sampled_from([1e-3, 0.1]),
            "momentum": st.sampled_from([0.9, 0.25]),
        }
    ),
    st.sampled_from([True, True, False]),
    st.booleans(),
    activations,
    runs,
)
def test_batch_norm(sizes, attributes, training, has_residual, activation, run):
    shape, run = (*sizes[:2], *sizes[2]), run._replace(layout="channels last")
    check_norm(shape, attributes, training, has_residual, activation, [run])


@pytest.mark.parametrize(
    ("shape", "axis", "has_residual", "activation"),
    [
        ((3, 37, 29, 27), 1, False, None),  # several chunks of rows in each thread
        ((3, 37, 29, 27), 1, False, "clip"),
        ((5, 301, 7, 7), 1, True, "relu"),  # the shortest chunks
        ((5, 301, 7, 7), 1, False, "relu"),
        ((5, 6563), 1, True, None),  # fewer rows than threads
        ((7, 1601, 3), -1, False, None),  # the longest chunks
    ],
)
def test_branches_of_batch_norm(shape, axis, has_residual, activation):
    layout = "channels last" if len(shape) == 4 else "byte range"
    runs = [run._replace(layout=layout) for run in FIXED_RUNS]
    check_norm(shape, {"fix_gamma": False, "axis": axis}, True, has_residual, activation, runs)


def check_max_pooling(shape, attributes, runs):
    # Rounding makes ties, of which the first gets the gradient.
    problem = Problem(S.Pooling(S.var("data"), **attributes), shape, transform=np.round)
    for run in runs:
        with forced(run.threads):
            executor = problem.check_executor(run, TOLERANCE)
            problem.check_call(partial(mx.nd.Pooling, **attributes), run, 0)
        assert kernels_of(executor, "Pooling") == {("native", "max")}


@settings(max_examples=40)
@given(st.data(), st.lists(st.integers(1, 4), min_size=1, max_size=3), st.booleans(), runs)
def test_max_pooling(data, kernel, rounds_up, run):
    pad = [data.draw(st.integers(0, size - 1)) for size in kernel]
    # A longer stride could put the window that overhangs wholly in the padding.
    stride = [data.draw(st.integers(1, k - p if rounds_up else 4)) for k, p in zip(kernel, pad)]
    window = {"kernel": tuple(kernel), "pad": tuple(pad), "stride": tuple(stride)}
    attributes = window | {"pooling_convention": "full" if rounds_up else "valid"}
    check_max_pooling(data.draw(images(window)), attributes, [run])


@pytest.mark.parametrize("layout", ["channels last", "byte range", "blocks of 16"])
def test_branches_of_max_pooling(layout):
    runs = [run._replace(layout=layout) for run in FIXED_RUNS]
    check_max_pooling((3, 37, 21, 19), SAME_3X3 | {"stride": (2, 2)}, runs)


@pytest.mark.parametrize("layout", ["channels last", "blocks of 8"])
def test_max_pooling_of_one_pixel_into_several(layout):
    check_max_pooling((2, 11, 1, 1), {"kernel": (2, 2), "pad": (1, 1)}, [Run(layout=layout)])


@pytest.mark.parametrize(
    ("limit", "name", "lanes"), [("SSE41", "baseline", 4), ("AVX2", "avx2", 8)]
)
def test_lower_instruction_set(limit, name, lanes):
    if lanes >= _native.lanes:
        pytest.skip(f"the other tests run on {_native.instruction_set}")
    script = (
        "import sys, pytest; from addback.core import _native;"
        f"assert _native.instruction_set == {name!r}, _native.instruction_set;"
        "sys.exit(pytest.main(sys.argv[1:]))"
    )
    subset = "branches or folded or non_finite"
    options = ["-q", "--capture=sys", "-p", "no:cacheprovider", "-k", subset]
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": limit}
    subprocess.run([sys.executable, "-c", script, __file__, *options], env=environment, check=True)
