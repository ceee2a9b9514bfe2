"""Results that a kernel can get far less exactly than float32 allows."""

import math

import numpy as np
import pytest

import addback as mx

nd, S = mx.nd, mx.sym
pytestmark = pytest.mark.parametrize("library", ["native", "onednn", "numpy"])


def test_softrelu_keeps_its_small_results(library):
    values = np.arange(-80, 0, 0.25)
    with mx.kernels.prefer(library):
        found = nd.Activation(nd.array(values), act_type="softrelu").asnumpy()
    np.testing.assert_allclose(found, np.log1p(np.exp(values)), rtol=1e-5)


@pytest.mark.parametrize("axis", [1, 2, 3])
def test_batch_norm_sums_many_values_well(axis, library):
    values = np.random.default_rng(0).integers(-8, 9, (4000, 3, 4, 4)) / 4
    size, others = values.shape[axis], tuple({0, 1, 2, 3} - {axis})
    data, beta = nd.array(values), nd.zeros(size)
    beta.attach_grad()
    with mx.kernels.prefer(library):
        with mx.autograd.record():
            operands = data, nd.ones(size), beta, nd.zeros(size), nd.ones(size)
            found = nd.BatchNorm(*operands, axis=axis, eps=0)
        found.backward(nd.full(values.shape, 0.1))
    expected = (values - values.mean(others, keepdims=True)) / values.std(others, keepdims=True)
    np.testing.assert_allclose(found.asnumpy(), expected, atol=1e-5)
    np.testing.assert_allclose(beta.grad.asnumpy(), 0.1 * values.size / size, rtol=1e-5)


def test_gelu_follows_its_formula_to_both_ends(library):
    values = np.arange(-9, 9, 1 / 64)
    cdf = np.array([math.erfc(-x / math.sqrt(2)) / 2 for x in values])
    slopes = cdf + values * np.exp(-(values**2) / 2) / math.sqrt(2 * math.pi)
    data = nd.array([*values, -np.inf, -3e38, -1e20, 1e20, 3e38, np.inf])
    data.attach_grad()
    with mx.kernels.prefer(library):
        with mx.autograd.record():
            found = nd.LeakyReLU(data, act_type="gelu")
        found.backward()
    expected = [*values * cdf, 0, 0, 0, 1e20, 3e38, np.inf]
    np.testing.assert_allclose(found.asnumpy(), expected, rtol=1e-6, atol=5e-7)
    np.testing.assert_allclose(data.grad.asnumpy(), [*slopes, 0, 0, 0, 1, 1, 1], atol=5e-7)


def test_the_global_average_of_a_large_even_image_is_its_value(library):
    with mx.kernels.prefer(library):
        found = nd.Pooling(nd.full((1, 1, 3000, 4000), 200), pool_type="avg", global_pool=True)
    np.testing.assert_allclose(found.asnumpy(), 200, rtol=1e-6)


X, LONG = S.var("data"), 2**16 - 3
IMAGE, PIXEL, STRIP = (1, 3, 200, 300), (1, 2, 1, 1), (1, 2, LONG, 1)


def pooling(pool_type, **attrs):
    return S.Pooling(X, pool_type=pool_type, **attrs)


LONG_SUMS = {
    "global average": (pooling("avg", global_pool=True), IMAGE),
    "global average of 56x56": (pooling("avg", global_pool=True), (1, 19, 56, 56)),
    "global sum": (pooling("sum", global_pool=True), IMAGE),
    "global lp": (pooling("lp", global_pool=True, p_value=1), IMAGE),
    "large windows": (pooling("avg", kernel=(50, 60), stride=(50, 60)), (1, 3, 100, 120)),
    "overlapping windows": (pooling("avg", kernel=(1500,)), (1, 1, 3000)),
    "overlapping maxima": (pooling("max", kernel=(1500,), pad=(1499,)), (1, 2, 1)),
    "adaptive to one": (S.contrib.AdaptiveAvgPooling2D(X, output_size=1), IMAGE),
    "adaptive to two": (S.contrib.AdaptiveAvgPooling2D(X, output_size=(2, 1)), STRIP),
    "upsampling": (S.UpSampling(X, scale=300, sample_type="nearest"), PIXEL),
    "resizing": (S.contrib.BilinearResize2D(X, height=LONG, width=2, align_corners=False), PIXEL),
    "resizing within the fast kernel": (
        S.contrib.BilinearResize2D(X, height=250, width=250),
        PIXEL,
    ),
    "sampling": (
        S.BilinearSampler(X, S.BlockGrad(0 * S.var("grid", shape=(1, 2, 200, 300)))),
        PIXEL,
    ),
    "sum": (S.sum(X, axis=2), STRIP),
    "mean": (S.mean(X, axis=2), STRIP),
    "nansum": (S.nansum(X, axis=2), STRIP),
    "norm": (S.norm(X, axis=2), STRIP),
    "moments": (S.moments(X, axes=2)[0], STRIP),
    "cumsum": (S.cumsum(X, axis=2), STRIP),
    "broadcast": (S.broadcast_mul(X, S.var("factor", shape=PIXEL)), STRIP),
    "softmax": (S.softmax(X), (2, LONG)),
    "softmax of columns": (S.softmax(X, axis=2), (1, 2, LONG, 2)),
    "log_softmax": (S.log_softmax(X), (2, LONG)),
    "log_softmax of columns": (S.log_softmax(X, axis=0), (LONG, 2)),
    "LayerNorm of long rows": (S.LayerNorm(X), (2, LONG)),
    "LayerNorm of many rows": (S.LayerNorm(X), (LONG, 3)),
    "InstanceNorm": (S.InstanceNorm(X), IMAGE),
    "GroupNorm": (S.GroupNorm(X), IMAGE),
    "L2Normalization": (S.L2Normalization(X, mode="spatial"), IMAGE),
    "L2Normalization of channels": (S.L2Normalization(X, mode="channel"), (1, LONG, 2)),
    "PReLU": (S.LeakyReLU(-X, act_type="prelu"), STRIP),
}


def results_of(symbol, inputs, head, dtype, layout="default"):
    arrays = [nd.array(x, dtype=dtype) for x in inputs]
    if layout != "default":
        arrays[0] = arrays[0].to_layout(layout)
    grads = [nd.zeros(x.shape, dtype=dtype) for x in inputs]
    executor = symbol.bind(mx.cpu(), arrays, grads)
    (output,) = executor.forward(is_train=True)
    executor.backward(nd.array(head, dtype=dtype))
    return [x.asnumpy() for x in (output, *grads)]


def in_turns(shape, values):
    """Few values, so that the errors of a running sum all lean one way."""
    return np.tile(np.float32(values), math.prod(shape) // len(values) + 1)[
        : math.prod(shape)
    ].reshape(shape)


@pytest.mark.parametrize("name", LONG_SUMS)
def test_long_sums_keep_their_digits(name, library):
    symbol, shape = LONG_SUMS[name]
    shapes, (output,), _ = symbol.infer_shape(data=shape)
    inputs = [in_turns(each, [1.1, 1.1, 2.3, 1.1, 0.7]) for each in shapes]
    head = in_turns(output, [0.1, 0.1, 0.3, 0.1, 0.2])
    expected = results_of(symbol, inputs, head, "float64")
    for layout in ["default", "nhwc"] if len(shape) == 4 else ["default"]:
        with mx.kernels.prefer(library):
            found = results_of(symbol, inputs, head, "float32", layout)
        for values, wanted in zip(found, expected, strict=True):
            assert abs(values - wanted).max() <= 1e-5 * abs(wanted).max(), layout


@pytest.mark.parametrize("layout", ["default", "nhwc", "nChw8c"])
@pytest.mark.parametrize("count_include_pad", [True, False])
def test_large_windows_count_padding_but_no_overhang(count_include_pad, layout, library):
    values = np.random.default_rng(0).random((2, 19, 30, 41), np.float32)
    window = {"kernel": (17, 19), "stride": (9, 7), "pad": (3, 2), "pooling_convention": "full"}
    data = nd.array(values) if layout == "default" else nd.array(values).to_layout(layout)
    with mx.kernels.prefer(library):
        found = nd.Pooling(data, pool_type="avg", count_include_pad=count_include_pad, **window)
    margins = (0, 0), (0, 0), (3, 3), (2, 2)
    padded = np.pad(
        values.astype(float), margins, constant_values=0 if count_include_pad else np.nan
    )
    expected = [
        [np.nanmean(padded[..., y : y + 17, x : x + 19], (2, 3)) for x in range(0, 29, 7)]
        for y in range(0, 28, 9)
    ]
    np.testing.assert_allclose(found.asnumpy(), np.transpose(expected, (2, 3, 0, 1)), rtol=1e-5)


@pytest.mark.parametrize("name", ["ROIPooling", "ROIAlign"])
def test_a_pixel_collects_the_gradients_of_many_regions(name, library):
    data, count = nd.ones(PIXEL), 400
    data.attach_grad()
    pool = nd.ROIPooling if name == "ROIPooling" else nd.contrib.ROIAlign
    with mx.kernels.prefer(library):
        with mx.autograd.record():
            found = pool(data, nd.zeros((count, 5)), pooled_size=(1, 1), spatial_scale=1)
        found.backward(nd.full(found.shape, 0.1))
    np.testing.assert_allclose(data.grad.asnumpy(), 0.1 * count, rtol=1e-6)
