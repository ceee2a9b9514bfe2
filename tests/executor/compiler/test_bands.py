"""Convolutions that run together in bands of rows, against the same ones run in turn."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support.native import forced
from support.plans import plan_faults, poison_memory
from support.relevance import note_relevant, relevant_in

import addback as mx
from addback.executor.compiler.passes import band

from ..networks import convolution, randomize

S = mx.sym
NEVER = 2**60


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


@st.composite
def windows(draw):
    """Often one that keeps the image's size, so that residuals find partners."""
    if side := draw(st.sampled_from([0, 1, 3])):
        return {"kernel": (side, side), "pad": (side // 2, side // 2)}
    sizes = {"kernel": pairs(1, 4), "stride": pairs(1, 3), "dilate": pairs(1, 2)}
    return draw(st.fixed_dictionaries(sizes | {"pad": pairs(0, 5)}))


@st.composite
def chains(draw):
    channel_counts = st.sampled_from([2, 5, 16, 35])
    shape = (draw(st.integers(1, 3)), draw(channel_counts), *draw(pairs(7, 19)))
    values = [(S.tanh(S.var("data")), shape)]
    for is_depthwise in draw(st.lists(st.booleans(), min_size=2, max_size=6)):
        x, (_, channels, *sizes) = values[-1]
        window = draw(windows())
        axes = zip(sizes, window["kernel"], window.get("dilate", (1, 1)), window["pad"])
        assume(all(size + 2 * pad > dilate * (k - 1) for size, k, dilate, pad in axes))
        filters, groups = (channels, channels) if is_depthwise else (draw(channel_counts), 1)
        no_bias = draw(st.booleans())
        y = S.Convolution(x, num_filter=filters, num_group=groups, no_bias=no_bias, **window)
        [result] = y.infer_shape(data=shape)[1]
        partners = [value for value, its_shape in values if its_shape == result]
        for stage in draw(st.sampled_from(["", "a", "na", "r", "nra", "ar"])):
            if stage == "n":
                y = S.BatchNorm(y)
            elif stage == "a":
                y = S.LeakyReLU(y, act_type="prelu") if draw(st.booleans()) else S.clip(y, -1, 1)
            elif partners:
                y = y + draw(st.sampled_from(partners))
        values.append((y, result))
    taps = draw(st.lists(st.sampled_from(values), max_size=1))
    return S.Group([value for value, _ in [values[-1], *taps]]), shape


def run(symbol, shape, image_bytes, threads=2):
    """The outputs, and the names in each step of bands."""
    with forced(threads, 0), mock.patch.object(band, "IMAGE_BYTES", image_bytes):
        executor = randomize(symbol.simple_bind(mx.cpu(), grad_req="null", data=shape))
        plan = executor.plan()
    assert plan_faults(plan, executor) == []
    poison_memory(executor, plan)
    outputs = [y.asnumpy() for y in executor.forward()]
    assert all(np.isfinite(y).all() for y in outputs)
    return outputs, [step.node for step in plan.steps if step.detail == "bands"]


def bands_of(symbol, shape, image_bytes=0, threads=2):
    found, bands = run(symbol, shape, image_bytes, threads)
    expected, none = run(symbol, shape, NEVER, threads)
    assert none == []
    for y, unbanded in zip(found, expected):
        np.testing.assert_array_equal(y, unbanded)
    return bands


@relevant_in(0.1)
@settings(max_examples=max(40, settings.default.max_examples // 2))
@given(chains(), st.sampled_from([0, 0, 1000, 6000]), st.sampled_from([1, 2, 3, 7]))
def test_bands_change_no_number(chain, image_bytes, threads):
    note_relevant(bands_of(*chain, image_bytes, threads))


def depthwise(x, channels, **attributes):
    return convolution(x, channels, num_group=channels, name="depthwise", **attributes)


def inverted_residual(x):
    wide = S.relu(convolution(x, 24, 1, name="expand"))
    return convolution(S.relu(depthwise(wide, 24)), 4, 1, name="project") + x


def tapped(x):
    wide = convolution(x, 24, 1, name="expand")
    return S.Group([convolution(depthwise(wide, 24), 4, 1, name="project"), wide])


def added_to_its_source(x):
    return S.relu(depthwise(convolution(x, 4, name="spread"), 4)) + x


BLOCKS = {
    inverted_residual: ["expand, depthwise, project"],
    tapped: ["depthwise, project"],
    added_to_its_source: [],
}


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("block", BLOCKS)
def test_what_runs_in_bands(block, threads):
    symbol = S.Group([S.tanh(y) for y in block(convolution(S.var("data"), 4, 1))])
    assert bands_of(symbol, (2, 3, 9, 8), 0, threads) == BLOCKS[block]


def test_large_images_run_in_bands_unless_unfused_or_differentiated():
    symbol, shape = inverted_residual(S.var("data")), (1, 4, 90, 90)
    assert len(bands_of(symbol, shape, band.IMAGE_BYTES)) == 1
    with mx.kernels.unfused():
        assert run(symbol, shape, 0)[1] == []
    steps = symbol.simple_bind(mx.cpu(), data=shape).plan().steps
    assert "bands" not in {step.detail for step in steps}
