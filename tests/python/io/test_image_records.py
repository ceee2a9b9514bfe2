import io

import numpy as np
import pytest
from PIL import Image

import addback as mx

IMAGES = np.random.default_rng(0).integers(0, 256, (6, 8, 8, 3), np.uint8)
PLANES = IMAGES.transpose(0, 3, 1, 2)


@pytest.fixture
def read(tmp_path):
    def read(images=IMAGES, kind=mx.io.ImageRecordIter, file=("PNG", {}), **options):
        with mx.recordio.MXRecordIO(tmp_path / "a.rec", "w") as writer:
            for pixels in images:
                Image.fromarray(pixels).save(content := io.BytesIO(), file[0], **file[1])
                writer.write(mx.recordio.pack((0, 0, 0, 0), content.getvalue()))
        options = {"data_shape": (3, 8, 8), "batch_size": 1} | options
        return np.concatenate([b.data[0] for b in kind(path_imgrec=tmp_path / "a.rec", **options)])

    return read


@pytest.mark.parametrize(
    "options",
    [
        {"max_rotate_angle": 40},
        {"rotate_list": "10,20"},
        {"max_shear_ratio": 0.5},
        {"max_random_scale": 2},
        {"max_aspect_ratio": 0.5},
        {"min_crop_size": 3, "max_crop_size": 6},
        {"random_h": 40},
        {"random_s": 90},
        {"random_l": 90},
    ],
    ids=str,
)
def test_an_augmentation_follows_its_seed(read, options):
    first = read(seed_aug=1, **options)
    np.testing.assert_array_equal(first, read(seed_aug=1, preprocess_threads=1, **options))
    assert np.abs(first - read(seed_aug=2, **options)).max() > 10


def test_fixed_geometry(read):
    turned = read(rotate=90, fill_value=7)  # about pixel (4, 4), half a pixel off the centre
    np.testing.assert_array_equal(turned[:, :, 1:], np.rot90(PLANES, 1, (2, 3))[:, :, :-1])
    assert (turned[:, :, 0] == 7).all()
    zoomed = read(min_crop_size=4, max_crop_size=4, inter_method=0)
    np.testing.assert_array_equal(zoomed, PLANES[..., 2:6, 2:6].repeat(2, 2).repeat(2, 3))
    with pytest.raises(mx.MXNetError, match="8 by 8, but max_crop_size is 9"):
        read(min_crop_size=4, max_crop_size=9)


def test_the_mean_image_is_computed_saved_and_loaded(read, tmp_path):
    path, mean = tmp_path / "mean.bin", PLANES.mean(0)
    centred = read(mean_img=path, scale=0.5, mirror=True, num_parts=2)
    np.testing.assert_allclose(mx.nd.load(path)["mean_img"], mean, rtol=1e-6)
    np.testing.assert_allclose(centred, (PLANES - mean)[:3, ..., ::-1] / 2, atol=1e-4)
    mx.nd.save(path, mx.nd.ones((3, 8, 8)))
    np.testing.assert_array_equal(read(mean_img=path), PLANES - 1.0)
    with pytest.raises(mx.MXNetError, match=r"mean\.bin holds.*\(3, 4, 4\)"):
        read(mean_img=path, data_shape=(3, 4, 4))


def test_bytes_and_alpha(read):
    np.testing.assert_array_equal(read(kind=mx.io.ImageRecordUInt8Iter), PLANES, strict=True)
    signed = (PLANES - np.array([101, 0, 200])[:, None, None]).clip(-128, 127).astype(np.int8)
    given = read(kind=mx.io.ImageRecordInt8Iter, mean_r=100.6, mean_b=200)
    np.testing.assert_array_equal(given, signed, strict=True)
    rgba = read(IMAGES[..., [0, 1, 2, 0]], data_shape=(4, 8, 8), std_a=2)
    np.testing.assert_array_equal(rgba, np.concatenate([PLANES, PLANES[:, :1] / 2], 1))


def test_a_photo_is_turned_upright(read):
    pixels, exif = np.zeros((8, 8, 3), np.uint8), Image.Exif()
    pixels[:4], exif[0x112] = 255, 6
    upright = read([pixels], file=("JPEG", {"exif": exif}))
    assert upright[..., :4].max() < 30 and upright[..., 4:].min() > 225
