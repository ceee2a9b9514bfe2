"""Deformable convolutions, Correlation and channels-last layouts at sizes beyond their cases."""

import numpy as np
import pytest

import addback as mx
from addback.ops.native import deformable


def results(net, library, **shapes):
    rng = np.random.default_rng(0)
    with mx.kernels.prefer(library):
        exe = net.simple_bind(mx.cpu(), **shapes)
        for array in exe.arg_arrays:
            array[:] = rng.normal(size=array.shape)
        (output,) = exe.forward(is_train=True)
        exe.backward(mx.nd.array(rng.normal(size=output.shape)))
        return [x.asnumpy() for x in (output, *exe.grad_arrays)]


def assert_as_reference(net, **shapes):
    for found, expected in zip(*(results(net, x, **shapes) for x in ("native", "numpy"))):
        np.testing.assert_allclose(found, expected, atol=1e-5 * abs(expected).max())


@pytest.mark.parametrize("name", ["DeformableConvolution", "ModulatedDeformableConvolution"])
def test_strips_that_cut_through_images(name, monkeypatch):
    monkeypatch.setattr(deformable, "STRIP_VALUES", 0)
    monkeypatch.setattr(deformable, "STRIP_ROWS", 50)
    groups = {"num_group": 2, "num_deformable_group": 3}
    layer = getattr(mx.sym.contrib, name)
    net = layer(mx.sym.var("x"), kernel=(3, 3), pad=(1, 1), num_filter=10, **groups)
    assert_as_reference(net, x=(2, 54, 9, 10))


@pytest.mark.parametrize("is_multiply", [True, False])
def test_correlation_of_many_channels(is_multiply):
    net = mx.sym.Correlation(mx.sym.var("x"), mx.sym.var("y"), 3, 2, 1, 1, 2, is_multiply)
    assert_as_reference(net, x=(2, 37, 8, 9))


def turned(library, roi, ratio):
    data = mx.nd.ones((2, 3, 4, 5))
    data.attach_grad()
    with mx.kernels.prefer(library):
        with mx.autograd.record():
            output = mx.nd.contrib.RROIAlign(data, mx.nd.array([roi]), (2, 2), 4, ratio)
        output.backward()
        return output.asnumpy(), data.grad.asnumpy()


@pytest.mark.parametrize("library", ["native", "numpy"])
def test_a_turned_region_whose_scaled_side_overflows(library):
    roi = [1, 0.5, 0.5, 3e38, 1, 20]
    assert not any(x.any() for x in turned(library, roi, 2))
    with pytest.raises(mx.MXNetError, match="needs over 4194304 samples"):
        turned(library, roi, -1)


@pytest.mark.parametrize("library", ["native", "numpy"])
def test_a_huge_image_number_is_named(library):
    with pytest.raises(mx.MXNetError, match=f"names image {2**63} of 2"):
        turned(library, [2.0**63, 1, 1, 1, 1, 0], 2)


def test_a_channels_last_layout_moves_no_activation():
    net = mx.sym.Convolution(mx.sym.var("x"), kernel=(3, 3), num_filter=8, layout="NHWC")
    net = mx.sym.Pooling(net, kernel=(2, 2), layout="NHWC")
    exe = mx.sym.load_json(net.tojson()).simple_bind(mx.cpu(), x=(1, 6, 7, 4), grad_req="null")
    assert exe.forward()[0].shape == (1, 3, 4, 8)
    assert [(step.kind, step.library) for step in exe.plan().steps] == [("kernel", "native")] * 2


def test_a_layout_of_another_rank_is_refused():
    with pytest.raises(mx.MXNetError, match="layout"):
        mx.sym.Pooling(mx.sym.var("x"), kernel=(2, 2), layout="NWC")
