import io
import multiprocessing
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
    sizes = [(), (4, 4, 8, 8), (4, 4, 2, 2), (4, 4, 2, 8)]
    assert [mx.image.image._get_interp_method(9, each) for each in sizes] == [2, 2, 3, 1]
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


def encoded(kind, pixels=PIXELS, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_every_truncation_is_refused(kind):
    content = encoded(kind)
    assert mx.image.imdecode(content + b"\xff\xda trailer").shape == (6, 8, 3)
    for size in range(0, len(content) - 12, 7):
        with pytest.raises(mx.MXNetError, match="cannot decode"):
            mx.image.imdecode(content[:size])


def test_a_header_cannot_claim_gigabytes():
    jpeg, png = bytearray(encoded("JPEG")), bytearray(encoded("PNG"))
    at = jpeg.index(b"\xff\xc0") + 5
    jpeg[at : at + 4], png[16:24] = (30000).to_bytes(2) * 2, (30000).to_bytes(4) * 2
    for content in (jpeg, png):
        with pytest.raises(mx.MXNetError, match="claims 30000 by 30000"):
            mx.image.imdecode(content)


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int32", "int64", "float16", "float64"])
@pytest.mark.parametrize("channels", [1, 3, 6])
def test_resizing_and_borders_take_any_image(dtype, channels):
    pixels = (np.dstack([PIXELS, PIXELS])[..., :channels] // 8 * 4).astype(dtype)
    image = mx.nd.array(pixels, dtype=dtype)
    means = pixels.astype(float).reshape(3, 2, 4, 2, channels).mean((1, 3)).astype(dtype)
    for interp, expected in ((0, pixels[::2, ::2]), (3, means), (9, means)):
        resized = mx.nd._internal._cvimresize(image, 4, 3, interp=interp)
        np.testing.assert_array_equal(resized.asnumpy(), expected, strict=True)
    for kind, mode in enumerate(["constant", "edge", "symmetric", "wrap", "reflect"]):
        framed = mx.nd._internal._cvcopyMakeBorder(image, 1, 2, 3, 0, type=kind)
        expected = np.pad(pixels, ((1, 2), (3, 0), (0, 0)), mode)
        np.testing.assert_array_equal(framed.asnumpy(), expected, strict=True)
    mx.image.imresize(image, 8, 6)[:] = 0
    np.testing.assert_array_equal(image, pixels)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_resizes_without_the_parents_threads():
    import cv2

    large = mx.nd.ones((600, 600, 3), dtype="uint8")

    def resize():
        assert mx.image.imresize(large, 900, 900, 2).asnumpy().all()

    def child():
        resize()
        assert cv2.getNumThreads() == 1

    resize()
    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(60)
    assert process.exitcode == 0


def test_the_old_decoder_fills_a_batch():
    out = mx.nd.zeros((2, 3, 2, 4))
    mx.nd.imdecode(encoded("PNG"), (1, 2, 5, 4), out, index=1, mean=mx.nd.ones((3, 2, 4)))
    np.testing.assert_array_equal(out[1], PIXELS[2:4, 1:5].transpose(2, 0, 1) - 1.0)
    assert not out[0].asnumpy().any()


def test_rotation():
    square = np.random.default_rng(0).random((2, 3, 5, 5), np.float32)
    turned = mx.image.imrotate(mx.nd.array(square), mx.nd.array([90, 180]))
    expected = [np.rot90(square[0], 1, (1, 2)), np.rot90(square[1], 2, (1, 2))]
    np.testing.assert_allclose(turned, expected, atol=1e-5)
    ones = mx.nd.ones((1, 21, 21))
    np.testing.assert_allclose(mx.image.random_rotate(ones, (20, 40), zoom_in=True), 1, atol=1e-5)
    assert 0.4 < mx.image.imrotate(ones, 45, zoom_out=True).mean().asscalar() < 0.6
    with pytest.raises(TypeError, match="must be a number"):
        mx.image.imrotate(ones, mx.nd.ones(1))


@pytest.mark.parametrize(
    ("handling", "expected"),
    [
        ("pad", [([0, 1, 2], 0), ([3, 0, 1], 2)] * 2),
        ("discard", [([0, 1, 2], 0)] * 2),
        ("roll_over", [([0, 1, 2], 0), ([3, 0, 1], 2)]),
    ],
)
def test_batches_come_from_a_subclasss_samples(image, tmp_path, handling, expected):
    class Shifted(mx.image.image.ImageIter):
        def next_sample(self):
            label, content = super().next_sample()
            assert label is self.imglist[self.seq[self.cur - 1]][0]
            return label - 10, content

    rows = [[10 + i, "a.png"] for i in range(4)]
    batches = Shifted(3, (3, 6, 8), imglist=rows, path_root=tmp_path, last_batch_handle=handling)
    seen = list(batches)
    batches.reset()
    assert [(b.label[0].asnumpy().tolist(), b.pad) for b in [*seen, *batches]] == expected


def test_repeated_keys_lose_no_example(image, tmp_path):
    lst, idx, rec = (tmp_path / name for name in ("a.lst", "a.idx", "a.rec"))
    lst.write_text("0\t5\ta.png\n1\t6\ta.png\n1\t6\ta.png\n0\t7\ta.png\n")
    with mx.recordio.MXIndexedRecordIO(idx, rec, "w") as writer:
        for key, label in ((0, 5), (1, 6), (1, 6), (0, 7)):
            writer.write_idx(key, mx.recordio.pack((0, label, key, 0), encoded("PNG")))
    shapes = {"batch_size": 4, "data_shape": (3, 6, 8)}
    for batches in (
        mx.image.ImageIter(path_imglist=lst, path_root=tmp_path, **shapes),
        mx.image.ImageIter(path_imgrec=rec, path_imgidx=idx, **shapes),
        mx.image.ImageIter(path_imgrec=rec, **shapes),
        mx.io.ImageRecordIter(path_imgrec=rec, path_imgidx=idx, **shapes),
    ):
        assert [batch.label[0].asnumpy().tolist() for batch in batches] == [[5, 6, 6, 7]]
    with pytest.raises(mx.MXNetError, match="record 0 different labels"):
        mx.io.ImageRecordIter(path_imgrec=rec, path_imglist=lst, **shapes)


@pytest.mark.parametrize("last", ["1", "0.75"])
def test_a_last_label_is_never_taken_for_the_file_name(last, image, tmp_path):
    lst, idx, rec = (tmp_path / name for name in ("a.lst", "a.idx", "a.rec"))
    with mx.recordio.MXIndexedRecordIO(idx, rec, "w") as writer:
        writer.write_idx(0, mx.recordio.pack((0, 0, 0, 0), encoded("PNG")))
    given = {"batch_size": 1, "data_shape": (3, 6, 8), "path_imglist": lst}
    records = given | {"path_imgrec": rec, "path_imgidx": idx}
    lst.write_text("\t".join(["0", "2", "5", "1", "0", "0", "1", last]))
    for read in (
        lambda: mx.image.ImageDetIter(**records),
        lambda: mx.io.ImageDetRecordIter(**records),
        lambda: mx.image.ImageIter(label_width=7, path_root=tmp_path, **given),
    ):
        with pytest.raises(mx.MXNetError, match=f"line 1 ends in the number {last}"):
            read()


def test_a_file_name_may_be_a_number(tmp_path):
    lst, rec = tmp_path / "a.lst", tmp_path / "a.rec"
    given = {"batch_size": 1, "data_shape": (3, 6, 8), "path_imglist": lst}
    (tmp_path / "0.5").write_bytes(encoded("PNG"))
    lst.write_text("0\t3\t0.5\n")
    assert mx.image.ImageIter(path_root=tmp_path, **given).next().label[0].asscalar() == 3
    with mx.recordio.MXRecordIO(rec, "w") as writer:
        writer.write(mx.recordio.pack((0, 0, 0, 0), encoded("PNG")))
    with pytest.raises(mx.MXNetError, match="expected a file name"):
        mx.io.ImageRecordIter(path_imgrec=rec, **given)
    lst.write_text("0\t3\t00017\n")
    assert mx.io.ImageRecordIter(path_imgrec=rec, **given).next().label[0].asscalar() == 3
