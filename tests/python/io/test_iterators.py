import io
import struct
import threading

import numpy as np
import pytest
from PIL import Image

import addback as mx

IMAGES = np.random.default_rng(0).integers(0, 256, (5, 6, 8, 3), np.uint8)


def epoch(batches):
    result = [(batch.label[0].asnumpy().tolist(), batch.pad) for batch in batches]
    batches.reset()
    return result


def arrays(batch_size=3, **options):
    return mx.io.NDArrayIter(np.arange(5), np.arange(5), batch_size, **options)


@pytest.fixture
def makers(tmp_path):
    """Each iterator, on five examples with the labels 0 to 4."""
    csv, rec, images, labels = (tmp_path / n for n in ("a.csv", "a.rec", "images", "labels"))
    csv.write_text("0\n1\n2\n3\n4\n")
    with mx.recordio.MXRecordIO(rec, "w") as writer:
        for i, image in enumerate(IMAGES):
            writer.write(mx.recordio.pack_img((0, i, i, 0), image[..., ::-1], img_fmt=".png"))
    images.write_bytes(struct.pack(">4I", 2051, 5, 6, 8) + IMAGES[..., 0].tobytes())
    labels.write_bytes(struct.pack(">2I", 2049, 5) + bytes(range(5)))
    return {
        "arrays": arrays,
        "csv": lambda **k: mx.io.CSVIter(data_csv=csv, label_csv=csv, data_shape=1, **k),
        "mnist": lambda **k: mx.io.MNISTIter(image=images, label=labels, shuffle=False, **k),
        "records": lambda **k: mx.io.ImageRecordIter(path_imgrec=rec, data_shape=(3, 4, 4), **k),
    }


@pytest.mark.parametrize(
    ("handling", "expected"),
    [
        ("pad", [[([0, 1, 2], 0), ([3, 4, 0], 1)]] * 2),
        ("discard", [[([0, 1, 2], 0)]] * 2),
        ("roll_over", [[([0, 1, 2], 0)], [([3, 4, 0], 2), ([1, 2, 3], 0)]]),
    ],
)
def test_last_batch(handling, expected):
    batches = arrays(last_batch_handle=handling)
    assert [epoch(batches), epoch(batches)] == expected


def test_shuffling_keeps_data_and_labels_together():
    np.random.seed(0)
    batch = next(arrays(5, shuffle=True))
    labels = batch.label[0].asnumpy().tolist()
    assert batch.data[0].asnumpy().tolist() == labels != sorted(labels) == [0, 1, 2, 3, 4]
    with pytest.raises(mx.MXNetError, match="number of examples"):
        mx.io.NDArrayIter(np.ones(4), np.ones(3))


@pytest.mark.parametrize("kind", ["arrays", "csv", "mnist", "records"])
def test_parts_cover_the_examples_once(makers, kind):
    parts = [epoch(makers[kind](batch_size=1, num_parts=2, part_index=i)) for i in range(2)]
    assert [[label for (label,), _ in part] for part in parts] == [[0, 1], [2, 3, 4]]
    with pytest.raises(mx.MXNetError, match="part_index"):
        makers[kind](batch_size=1, num_parts=2, part_index=2)


@pytest.mark.parametrize("kind", ["csv", "records"])
def test_round_batch_borrows_from_the_next_epoch(makers, kind):
    batches = makers[kind](batch_size=3)
    assert epoch(batches) == [([0, 1, 2], 0), ([3, 4, 0], 1)]
    assert epoch(batches) == [([1, 2, 3], 0), ([4, 0, 1], 2)]
    batches = makers[kind](batch_size=3, round_batch=False)
    for _ in range(2):
        (first, _), (last, pad) = epoch(batches)
        assert (first, last[:2], pad) == ([0, 1, 2], [3, 4], 1)


def test_pixels_are_cropped_and_normalized(makers):
    batch = next(makers["records"](batch_size=5, mirror=True, mean_r=10, std_b=2, scale=0.5))
    expected = (IMAGES[:, 1:5, 5:1:-1] - [10, 0, 0]) * 0.5 / [1, 1, 2]
    np.testing.assert_array_equal(batch.data[0], expected.transpose(0, 3, 1, 2))
    digits = next(makers["mnist"](batch_size=5)).data[0]
    np.testing.assert_array_equal(digits, IMAGES[:, None, ..., 0] / 256)


@pytest.mark.parametrize(
    "options",
    [
        {"shuffle": True},
        {"rand_crop": True, "rand_mirror": True},
        {"random_resized_crop": True, "min_random_area": 0.3, "max_aspect_ratio": 0.2},
        {"brightness": 0.3, "contrast": 0.3, "saturation": 0.3, "pca_noise": 0.1},
    ],
)
def test_the_seed_decides_and_the_threads_do_not(makers, options):
    def run(**more):
        return [
            b.data[0].asnumpy().tolist() for b in makers["records"](batch_size=2, **options, **more)
        ]

    assert run(seed=1, preprocess_threads=1) == run(seed=1, preprocess_threads=3) != run(seed=2)


def test_other_arguments_are_named(makers):
    with pytest.raises(mx.MXNetError, match="aug_seq"):
        makers["records"](batch_size=1, aug_seq="mine")
    with pytest.warns(UserWarning, match="no argument rand_corp;"):
        makers["records"](batch_size=1, verbose=False, rand_corp=True)


def test_an_error_in_a_thread_reaches_the_caller(makers):
    batches = mx.io.PrefetchingIter(makers["records"](batch_size=2, label_width=2))
    with pytest.raises(mx.MXNetError, match=r"a\.rec: the record at byte 0: it has 1 labels"):
        next(batches)


def test_threads_end_with_the_iterator(makers):
    before = set(threading.enumerate())
    batches = mx.io.PrefetchingIter(makers["records"](batch_size=1))
    next(batches)
    started = set(threading.enumerate()) - before
    del batches
    for thread in started:
        thread.join(30)
    assert started and not any(thread.is_alive() for thread in started)


def test_wrappers():
    assert epoch(mx.io.ResizeIter(arrays(), 3))[2] == ([0, 1, 2], 0)
    joined = mx.io.PrefetchingIter([arrays(), arrays()], [{"data": "a"}, {"data": "b"}])
    assert joined.provide_data == [("a", (3,)), ("b", (3,))]
    assert len(next(joined).data) == 2
    joined.reset()
    assert epoch(joined) == epoch(joined) == [([0, 1, 2], 0), ([3, 4, 0], 1)]


def csv_pair(folder, data, labels):
    (folder / "d.csv").write_text(data)
    (folder / "l.csv").write_text(labels)
    return mx.io.CSVIter(
        data_csv=folder / "d.csv", label_csv=folder / "l.csv", data_shape=2, batch_size=2
    )


@pytest.mark.parametrize(
    ("data", "labels", "message"),
    [
        ("1,1\n,\n3,3\n4,4\n", "1\n2\n\n4\n", r"line 2 is empty in \S*d.csv but not in \S*l.csv"),
        ("1,1\n2,2\n\n", "\n2\n3\n", r"line 1 is empty in \S*l.csv"),
        ("1,1\n2,2\n", "1\n\n", "2 examples, but .* 1 labels"),
    ],
)
def test_an_empty_line_never_shifts_the_labels(data, labels, message, tmp_path):
    with pytest.raises(mx.MXNetError, match=message):
        csv_pair(tmp_path, data, labels)


@pytest.mark.parametrize(
    ("data", "labels"), [("\n1,1\n,\n3,3\n", "\n1\n\n3"), ("1,1\n3,3\n\n,\n", "1\n3\n")]
)
def test_empty_lines_that_agree_or_come_last_are_skipped(data, labels, tmp_path):
    batch = next(csv_pair(tmp_path, data, labels))
    assert batch.data[0].asnumpy()[:, 0].tolist() == batch.label[0].asnumpy().tolist() == [1, 3]


def test_joined_tables_must_agree_in_their_empty_lines(tmp_path):
    first = csv_pair(tmp_path, "1,1\n\n3,3\n", "1\n\n3\n")
    with pytest.raises(mx.MXNetError, match="line 2 is empty"):
        mx.io.PrefetchingIter([first, csv_pair(tmp_path, "1,1\n2,2\n", "1\n2\n")])


@pytest.mark.parametrize(("kind", "top"), [("JPEG", 0), ("PNG", 255)])
def test_records_of_jpeg_are_turned_upright_as_in_mxnet(kind, top, tmp_path):
    pixels, exif, file = np.zeros((32, 32, 3), np.uint8), Image.Exif(), io.BytesIO()
    pixels[:16], exif[0x112] = 255, 3
    Image.fromarray(pixels).save(file, kind, exif=exif)
    with mx.recordio.MXRecordIO(tmp_path / "a.rec", "w") as writer:
        writer.write(mx.recordio.pack((0, 1, 0, 0), file.getvalue()))
    batches = mx.io.ImageRecordIter(
        path_imgrec=tmp_path / "a.rec", data_shape=(3, 32, 32), batch_size=1
    )
    assert next(batches).data[0].asnumpy()[0, 0, [0, -1], 0].tolist() == [top, 255 - top]
