"""Pooling of images in the default layout, by windows and by regions."""

import numpy as np
import pytest

import addback as mx


def assert_native_is_reference(net, **inputs):
    results = []
    for library in ("native", "numpy"):
        with mx.kernels.prefer(library):
            executor = net.bind(mx.cpu(), {name: mx.nd.array(x) for name, x in inputs.items()})
            results.append(executor.forward()[0].asnumpy())
            assert executor.plan().steps[0].library == library
    np.testing.assert_allclose(*results, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("shape", [(2, 3, 37), (1, 1, 5000), (40, 9, 31, 21), (2, 2, 6, 7, 19)])
@pytest.mark.parametrize("convention", ["valid", "full"])
@pytest.mark.parametrize("counts_padding", [False, True])
def test_small_windows_are_averaged_by_rows(shape, convention, counts_padding):
    rank = len(shape) - 2
    window = {"kernel": (2, 3, 4)[-rank:], "stride": (2, 2, 3)[-rank:], "pad": (0, 1, 1)[-rank:]}
    options = {"pooling_convention": convention, "count_include_pad": counts_padding}
    data = np.random.default_rng(0).standard_normal(shape)
    data.flat[5] = np.nan
    net = mx.sym.Pooling(mx.sym.var("x"), pool_type="avg", **window, **options)
    assert_native_is_reference(net, x=data)


@pytest.mark.parametrize(("bins", "groups"), [(3, 3), (7, 2), (1, 1)])
@pytest.mark.parametrize("scale", [0.0625, 0.1, 1])
def test_position_sensitive_bins_have_the_reference_edges(bins, groups, scale):
    rng = np.random.default_rng(0)
    data = rng.standard_normal((2, 3 * groups**2, 14, 19))
    rois = np.c_[rng.integers(-1, 2, 200), rng.uniform(-3, 22, (200, 4)) / scale]
    sizes = {"output_dim": 3, "pooled_size": bins, "group_size": groups, "spatial_scale": scale}
    net = mx.sym.contrib.PSROIPooling(mx.sym.var("x"), mx.sym.var("rois"), **sizes)
    assert_native_is_reference(net, x=data, rois=rois)
