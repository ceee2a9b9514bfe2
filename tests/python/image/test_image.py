import random

import numpy as np
import pytest
from PIL import Image

import addback as mx

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)


@pytest.fixture
def image(tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "a.png")
    return mx.img.imread(tmp_path / "a.png")


def test_reading_and_cropping(image, tmp_path):
    np.testing.assert_array_equal(image, PIXELS)
    np.testing.assert_array_equal(mx.image.imread(tmp_path / "a.png", 1, False), PIXELS[..., ::-1])
    crop, box = mx.image.center_crop(image, (4, 2))
    assert box == (2, 2, 4, 2)
    np.testing.assert_array_equal(crop, PIXELS[2:4, 2:6])
    random.seed(0)
    crops = [mx.image.random_crop(image, (6, 5)) for _ in range(50)]
    assert {box for _, box in crops} == {(x, y, 6, 5) for x in range(3) for y in range(2)}
    for crop, (x, y, w, h) in crops:
        np.testing.assert_array_equal(crop, PIXELS[y : y + h, x : x + w])
    halved = mx.image.resize_short(image, 3, interp=3)
    np.testing.assert_allclose(halved, PIXELS.reshape(3, 2, 4, 2, 3).mean((1, 3)), atol=0.5)
    assert mx.image.scale_down((640, 480), (720, 120)) == (640, 106)


def test_borders_and_normalization(image):
    framed = mx.image.copyMakeBorder(image, 1, 0, 0, 2, values=(1, 2, 3)).asnumpy()
    assert framed[0, 0].tolist() == framed[-1, -1].tolist() == [1, 2, 3]
    np.testing.assert_array_equal(framed[1:, :-2], PIXELS)
    np.testing.assert_array_equal(mx.image.color_normalize(image, [200] * 3, 2), PIXELS / 2 - 100)


def test_bad_input_is_refused(image, tmp_path):
    (tmp_path / "cut.png").write_bytes((tmp_path / "a.png").read_bytes()[:90])
    with pytest.raises(mx.MXNetError, match=r"cut\.png: cannot decode"):
        mx.image.imread(tmp_path / "cut.png")
    with pytest.raises(mx.MXNetError, match="not inside"):
        mx.image.fixed_crop(image, 6, 0, 4, 4)
    with pytest.raises(mx.MXNetError, match="rand_miror"):
        mx.image.ImageIter(1, (3, 4, 4), imglist=[[0, "a.png"]], rand_miror=True)


@pytest.mark.parametrize("name", ["brightness", "contrast", "saturation", "hue", "pca_noise"])
def test_jitter_changes_the_image_repeatably(image, name):
    def run(amount):
        random.seed(0)
        np.random.seed(0)
        return mx.image.SequentialAug(mx.image.CreateAugmenter((3, 6, 8), **{name: amount}))(image)

    np.testing.assert_array_equal(run(0), PIXELS)
    np.testing.assert_array_equal(run(0.5), run(0.5))
    assert np.abs(run(0.5).asnumpy() - PIXELS).max() > 1


def test_image_iter_reads_a_list(image, tmp_path):
    (tmp_path / "a.lst").write_text("".join(f"{i}\t{i}\ta.png\n" for i in range(3)))
    batches = list(
        mx.image.ImageIter(2, (3, 6, 8), path_imglist=tmp_path / "a.lst", path_root=tmp_path)
    )
    assert [(b.label[0].asnumpy().tolist(), b.pad) for b in batches] == [([0, 1], 0), ([2, 0], 1)]
    np.testing.assert_array_equal(batches[1].data[0][0], PIXELS.transpose(2, 0, 1))
