"""The detection kernels on values that float32 rounds, and ROIAlign's refusals."""

import numpy as np
import pytest
from support.native import forced

import addback as mx

contrib = mx.nd.contrib


def on(library, function, *arrays, **attrs):
    with mx.kernels.prefer(library):
        return function(*map(mx.nd.array, arrays), **attrs).asnumpy()


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("force", [False, True])
def test_crowded_boxes_leave_the_references_survivors(threads, force):
    rng = np.random.default_rng(0)
    corners, kinds = rng.uniform(0, 60, (2, 3000, 2)), rng.integers(0, 3, (2, 3000, 1))
    scores = rng.integers(0, 500, kinds.shape) / 500
    data = np.concatenate([kinds, scores, corners, corners + rng.uniform(5, 30, corners.shape)], 2)
    data[rng.random(data.shape) < 0.001] = np.nan
    attrs = {"id_index": 0, "topk": 2000, "force_suppress": force}
    wanted = on("numpy", contrib.box_nms, data, **attrs)
    assert 200 < (wanted[0, :, 1] > 0).sum() < 1500
    with forced(threads):
        np.testing.assert_array_equal(on("native", contrib.box_nms, data, **attrs), wanted)


@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize("ratio", [-1, 3])
def test_regions_are_sampled_where_the_reference_samples(aligned, ratio):
    """Bins whose length is within rounding of a whole number get one sample more or less."""
    rng = np.random.default_rng(1)
    corners = rng.integers(-40, 150, (200, 2))
    rois = np.column_stack([np.zeros(200), corners, corners + 70 * rng.integers(0, 4, (200, 2))])
    attrs = {"pooled_size": (7, 7), "spatial_scale": 0.1, "sample_ratio": ratio, "aligned": aligned}
    data = rng.normal(size=(1, 3, 20, 23))
    found, wanted = (on(x, contrib.ROIAlign, data, rois, **attrs) for x in ("native", "numpy"))
    np.testing.assert_allclose(found, wanted, atol=1e-6)


def test_an_output_too_large_for_the_cache():
    data, rois = np.arange(4 * 1024).reshape(1, 1024, 2, 2), np.array([[0, 0, 0, 1, 1]])
    attrs = {"pooled_size": (8, 8), "spatial_scale": 1}
    found = on("native", contrib.ROIAlign, data, rois.repeat(128, 0), **attrs)
    assert (found == on("numpy", contrib.ROIAlign, data, rois, **attrs)).all()


@pytest.mark.parametrize(
    "roi", [[0, 0, -np.inf, 1, np.nan], [2.5, 0, 0, 1, 1], [0, 0.3, 0, 0.1, 1], [1, 0, 0, 1, 1e9]]
)
def test_a_bad_region_is_refused_in_the_references_words(roi):
    data, rois, texts = np.ones((2, 1, 3, 3)), np.array([[-1, 5, 5, 0, 0], roi]), []
    for library in ("native", "numpy"):
        with pytest.raises(mx.MXNetError, match="rois") as refusal:
            on(
                library,
                contrib.ROIAlign,
                data,
                rois,
                pooled_size=(2, 2),
                spatial_scale=1,
                aligned=1,
            )
        texts.append(str(refusal.value))
    assert texts[0] == texts[1]
