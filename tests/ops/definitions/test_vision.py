"""What the generic checks of the image and detection operators leave out."""

import numpy as np
import pytest

import addback as mx
from addback.ops.definitions.vision import box_geometry

nd, contrib = mx.nd, mx.nd.contrib
POOLED = {"pooled_size": (2, 2), "spatial_scale": 1}


@pytest.mark.parametrize(("count", "class_count"), [(500, 3), (4300, 2)])
def test_suppression_in_blocks_equals_one_box_at_a_time(count, class_count):
    rng = np.random.default_rng(0)
    starts = rng.random((2, count))
    corners = np.concatenate([starts, starts + rng.uniform(0.1, 0.3, (2, count))])
    classes, is_kept = rng.integers(class_count, size=count), np.ones(count, bool)
    for i in range(count):
        if is_kept[i]:
            overlaps = box_geometry.overlap(corners[:, i, None], corners[:, i + 1 :])
            is_kept[i + 1 :] &= (overlaps <= 0.4) | (classes[i + 1 :] != classes[i])
    assert box_geometry.survivors(corners, 0.4, classes).tolist() == is_kept.nonzero()[0].tolist()


def test_an_anchor_that_is_no_sample_needs_no_match():
    boxes, ones = nd.array([[[0, 0, 4, 2]]]), nd.ones(4)
    found = contrib.box_encode(nd.zeros((1, 1)), -nd.ones((1, 1)), boxes, boxes, ones, ones)
    assert [y.asnumpy().tolist() for y in found] == [[[[0] * 4]]] * 2


def test_mining_takes_the_anchors_least_like_background():
    anchors = nd.array([[[i, 0, i + 1, 1] for i in range(4)]])
    label, logits = nd.array([[[2, 0, 0, 1, 1]]]), nd.array([[[0, 5, 1, 3], [0, 0, 0, 0]]])

    def classes(**mining):
        return contrib.MultiBoxTarget(anchors, label, logits, **mining)[2].asnumpy().tolist()

    assert classes() == [[3, 0, 0, 0]]
    assert classes(negative_mining_ratio=1) == [[3, -1, 0, -1]]
    assert classes(negative_mining_ratio=1, minimum_negative_samples=2) == [[3, -1, 0, 0]]


@pytest.mark.parametrize("pool", [nd.ROIPooling, contrib.ROIAlign])
def test_nan_stays_in_its_bin(pool):
    data = np.ones((1, 1, 8, 8))
    data[..., 1, 1] = np.nan
    output = pool(nd.array(data), nd.array([[0, 0, 0, 7, 7]]), **POOLED)
    np.testing.assert_allclose(output.asnumpy().ravel(), [np.nan, 1, 1, 1], rtol=1e-6)


@pytest.mark.parametrize(
    ("roi", "message"),
    [
        ([1, 0, 0, 2, 2], "names image 1 of 1"),
        ([0, 0, np.nan, 2, 2], "expected finite numbers"),
        ([0, 0, 0, 1e30, 2], "samples"),
    ],
)
def test_bad_region_is_refused(roi, message):
    with pytest.raises(mx.MXNetError, match=message):
        contrib.ROIAlign(nd.ones((1, 1, 4, 4)), nd.array([roi]), **POOLED)


def test_bilinear_upsampling_makes_its_weight():
    net = mx.sym.UpSampling(mx.sym.var("x"), scale=2, sample_type="bilinear", name="up")
    net = mx.sym.load_json(net.tojson())
    assert net.list_arguments() == ["x", "up_weight"]
    assert net.infer_shape(x=(1, 3, 5, 5))[:2] == ([(1, 3, 5, 5), (3, 1, 4, 4)], [(1, 3, 10, 10)])


def test_image_namespaces():
    net = mx.sym.image.normalize(mx.sym.image.to_tensor(mx.sym.var("x")), 0.5, 0.25)
    pixels = nd.full((2, 4, 3), 255, dtype="uint8")
    for output in net.eval(x=pixels)[0], nd.image.normalize(nd.image.to_tensor(pixels), 0.5, 0.25):
        np.testing.assert_array_equal(output.asnumpy(), np.full((3, 2, 4), 2))
