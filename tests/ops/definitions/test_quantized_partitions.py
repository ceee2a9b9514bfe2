"""Each quantized node of MXNet's backend, against the float graph that it holds."""

import json
from contextlib import nullcontext
from functools import partial

import numpy as np
import pytest
from support.quantized import (
    IMAGE,
    bind,
    calibrated,
    convolution,
    drawn_arrays,
    gathered,
    node_json,
    stored,
)

import addback as mx
from addback.core import _native
from addback.core.memo import Memo
from addback.ops import composite
from addback.ops.definitions.quantized.rounding import rounded_weights, weight_steps

S = mx.sym
CONV, DENSE = "_sg_mkldnn_conv", "_sg_mkldnn_fully_connected"
X, SUM, LIMIT = S.var("x"), S.var("sum"), 8
WAYS = (
    nullcontext,
    mx.kernels.unfused,
    *(partial(mx.kernels.prefer, x) for x in ("onednn", "numpy")),
)


def activation(x, name):
    return S.Activation(x, act_type=name)


def norm(x, **attrs):
    return S.BatchNorm(x, name="bn", **{"fix_gamma": False} | attrs)


# With whether their results are never negative.
FOLLOWERS = {
    "none": (lambda x: x, False),
    "relu": (partial(activation, name="relu"), True),
    "relu6": (lambda x: S.clip(x, 0, 0.6), True),
    "clip": (lambda x: S.clip(x, -0.3, 0.6), False),
    "leaky": (S.LeakyReLU, False),
    "gelu": (partial(S.LeakyReLU, act_type="gelu"), False),
    "sigmoid": (partial(activation, name="sigmoid"), True),
    "softrelu": (partial(activation, name="softrelu"), True),
    "tanh": (partial(activation, name="tanh"), False),
    "abs": (S.abs, True),
    "square": (lambda x: S.square(S.clip(x, -2, 2)), True),
}
CONVOLUTION_FOLLOWERS = FOLLOWERS | {
    "norm": (norm, False),
    "norm without gamma, relu": (lambda x: S.relu(norm(x, fix_gamma=True)), True),
    "sum": (lambda x: x + SUM, False),
    "sum on the left, relu": (lambda x: S.relu(SUM + norm(x)), True),
    "relu, sum": (lambda x: S.relu(x) + SUM, False),
    "leaky, sum, sigmoid": (lambda x: S.sigmoid(S.LeakyReLU(x) + SUM), True),
}
LAYERS = {
    "1-D": ({"kernel": (3,), "pad": (1,)}, (2, 8, 9)),
    "3-D": ({"kernel": (3, 1, 3), "pad": (1, 0, 1)}, (1, 8, 3, 4, 4)),
    "odd channels": ({"stride": (2, 2), "no_bias": True}, (2, 3, 7, 7)),
    "groups": ({"num_group": 2, "dilate": (2, 2)}, IMAGE),
    "depthwise": ({"num_group": 8}, IMAGE),
}


def exact_arrays(inner, shapes, unsigned=()):
    """Inputs and weights that codes hold exactly, and the inputs as symbols of codes."""
    arrays, coded = drawn_arrays(inner, **shapes), {}
    for name, array in arrays.items():
        values = array.asnumpy()
        if name in shapes:
            low, levels = (0, 255) if name in unsigned else (-1, 127)
            array[:] = np.rint(values.clip(low) * levels) / levels
            coded[name] = S.contrib.quantize_v2(S.var(name), "auto", low, 1)
        elif name.endswith("weight"):
            steps = weight_steps(values)
            array[:] = (rounded_weights(values, steps).T * steps).T
    return arrays, coded


def assert_agrees(node, inner, arrays, dtype):
    """With `inner` to half a code, on every library, fused or not."""
    wanted = bind(inner, arrays).forward()[0].asnumpy()
    assert 0 < abs(wanted).max() < LIMIT
    for way in WAYS:
        with way():
            codes, *ends = (y.asnumpy() for y in bind(node, arrays).forward())
        assert codes.dtype == dtype
        step = abs(np.array(ends)).max() / np.iinfo(dtype).max if ends else 1
        error = abs(codes * np.float64(step) - wanted).max()
        assert error <= (0.501 * step if ends else 0) + 1e-5 * abs(wanted).max()
        assert dtype != "int32" or step < abs(wanted).max() / 2000


def narrowed(is_unsigned):
    return calibrated(0 if is_unsigned else -LIMIT, LIMIT), "uint8" if is_unsigned else "int8"


@pytest.mark.parametrize("is_calibrated", [True, False])
@pytest.mark.parametrize("name", CONVOLUTION_FOLLOWERS)
def test_a_convolution_with_followers(name, is_calibrated):
    follow, is_unsigned = CONVOLUTION_FOLLOWERS[name]
    inner = follow(convolution("conv"))
    shapes = {name: IMAGE for name in ("x", "sum") if name in inner.list_inputs()}
    arrays, coded = exact_arrays(inner, shapes, unsigned=["sum" if is_calibrated else "x"])
    attrs, dtype = narrowed(is_unsigned) if is_calibrated else ({}, "int32")
    assert_agrees(gathered(CONV, inner, coded, **attrs), inner, arrays, dtype)


@pytest.mark.parametrize("is_calibrated", [True, False])
@pytest.mark.parametrize("name", LAYERS)
def test_other_convolutions(name, is_calibrated):
    layer, shape = LAYERS[name]
    inner = S.relu(norm(convolution("conv", **layer)))
    arrays, coded = exact_arrays(inner, {"x": shape})
    attrs, dtype = narrowed(True) if is_calibrated else ({}, "int32")
    assert_agrees(gathered(CONV, inner, coded, **attrs), inner, arrays, dtype)


@pytest.mark.parametrize("name", FOLLOWERS)
def test_a_dense_layer_on_stored_codes(name):
    follow, is_unsigned = FOLLOWERS[name]
    inner = follow(S.FullyConnected(X, S.var("w"), S.var("b"), num_hidden=7))
    arrays, coded = exact_arrays(inner, {"x": (3, 2, 5)})
    coded |= {"w": stored("w"), "b": stored("b")}
    attrs, dtype = narrowed(is_unsigned)
    node = gathered(DENSE, inner, coded, **attrs)
    arrays = drawn_arrays(node, x=(3, 2, 5)) | arrays
    arrays |= {name: arrays[f"{name}_quantize"].astype("float32") / (4 * 127) for name in "wb"}
    assert_agrees(node, inner, arrays, dtype)


@pytest.mark.parametrize(
    ("attrs", "dtype"), [({}, "int32"), narrowed(False), ({"enable_float_output": True}, "float32")]
)
def test_a_dense_layer_with_a_step_for_each_channel(attrs, dtype):
    inner = S.FullyConnected(X, num_hidden=7, flatten=False)
    arrays, coded = exact_arrays(inner, {"x": (3, 2, 11)}, unsigned=["x"])
    node = gathered(DENSE, inner, coded, channel_wise_quantize=True, **attrs)
    assert_agrees(node, inner, arrays, dtype)


@pytest.mark.parametrize(("has_vnni", "levels"), [(True, 127), (False, 63.5)])
def test_weights_get_as_many_levels_as_the_cpu_can_multiply(has_vnni, levels, monkeypatch):
    monkeypatch.setattr(_native, "has_vnni", has_vnni)
    monkeypatch.setattr(composite, "_EXPANSIONS", Memo())
    inner = S.FullyConnected(X, num_hidden=1, no_bias=True, name="fc")
    arrays, coded = exact_arrays(inner, {"x": (4, 4)}, unsigned=["x"])
    arrays["x"][:] = np.eye(4)
    arrays["fc_weight"][:] = [[1, 1, 0.309, -0.309]]
    node = gathered(DENSE, inner, coded, channel_wise_quantize=True, enable_float_output=True)
    with mx.kernels.prefer("numpy"):
        used = bind(node, arrays).forward()[0].asnumpy()
    assert used[2, 0] == pytest.approx(round(0.309 * levels) / levels, rel=1e-5)


@pytest.mark.parametrize(
    ("attrs", "dtype"), [({}, "int32"), narrowed(False), ({"enable_float_output": True}, "float32")]
)
@pytest.mark.parametrize("name", ["qk", "valatt"])
def test_the_products_of_attention(name, attrs, dtype):
    shapes = {"x": (3, 2, 12)} | ({"weights": (4, 3, 3)} if name == "valatt" else {})
    inner = getattr(S.contrib, f"interleaved_matmul_selfatt_{name}")(*map(S.var, shapes), heads=2)
    arrays, coded = exact_arrays(inner, shapes, unsigned=["weights"])
    node = gathered(f"_sg_mkldnn_selfatt_{name}", inner, coded, heads=2, **attrs)
    assert_agrees(node, inner, arrays, dtype)


def test_a_node_is_saved_as_it_was_read():
    inner = S.relu(norm(convolution("conv")) + SUM)
    names = [*inner.list_inputs(), "x_min", "x_max", "sum_min", "sum_max"]
    text = node_json(CONV, inner, names, with_bn="true", **calibrated(0, 2.5))
    loaded = S.load_json(text)
    assert loaded.list_auxiliary_states() == ["bn_moving_mean", "bn_moving_var"]
    before, after = (json.loads(x)["nodes"][-1] for x in (text, loaded.tojson()))
    assert after["attrs"] == before["attrs"]
    assert after["subgraphs"][0]["nodes"] == before["subgraphs"][0]["nodes"]
    assert S.load_json(loaded.tojson()).tojson() == loaded.tojson()


BARE = convolution("conv")
BAD_GRAPHS = {
    "a variable": (CONV, X),
    "another layer": (DENSE, BARE),
    "something before the layer": (CONV, S.Convolution(S.relu(X), kernel=(1, 1), num_filter=1)),
    "a change of shape": (CONV, S.Flatten(BARE)),
    "a change of dtype": (CONV, S.cast(BARE, "float16")),
    "randomness": (CONV, S.Dropout(BARE)),
    "a product": (CONV, BARE * SUM),
    "two sums": (CONV, BARE + SUM + SUM),
    "a fork": (CONV, BARE + BARE),
    "a late norm": (CONV, norm(S.relu(BARE))),
    "a norm of rows": (CONV, norm(BARE, axis=2)),
    "a dense sum": (DENSE, S.FullyConnected(X, num_hidden=1) + SUM),
}


@pytest.mark.parametrize(("op", "inner"), BAD_GRAPHS.values(), ids=BAD_GRAPHS)
def test_a_graph_that_is_no_layer_with_followers_is_refused(op, inner):
    with pytest.raises(mx.MXNetError, match=f"{op} .*its subgraph"):
        S.load_json(node_json(op, inner, inner.list_inputs()))


@pytest.mark.parametrize(
    "attrs", [calibrated(2, 1), calibrated(0, "nan"), {"min_calib_range": 0}], ids=str
)
def test_a_calibration_that_is_no_range_is_refused(attrs):
    with pytest.raises(mx.MXNetError, match="no range"):
        gathered(CONV, BARE, {"x": stored("x")}, **attrs)
