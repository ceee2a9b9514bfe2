"""Both iterators for detection, on images whose one real object is a white rectangle."""

import random

import numpy as np
import pytest

import addback as mx

OBJECT = [3, 0.25, 0.125, 0.625, 0.5]
SHAPES = {"batch_size": 4, "data_shape": (3, 64, 64)}


@pytest.fixture
def records(tmp_path):
    pixels = np.zeros((64, 96, 3), np.uint8)
    pixels[8:32, 24:60] = 255
    with mx.recordio.MXRecordIO(tmp_path / "a.rec", "w") as writer:
        for i in range(40):
            label = [2, 5, *OBJECT * (1 + i % 2)]
            writer.write(mx.recordio.pack_img((0, label, i, 0), pixels, img_fmt=".png"))
    return tmp_path / "a.rec"


def assert_boxes_follow(images, objects):
    for image, row in zip(images, objects):
        rows, columns = np.nonzero(image[0] > 190)
        white = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        np.testing.assert_allclose(row[1:] * 64, white, atol=2)
    assert len(np.unique(objects, axis=0)) > 20


def test_boxes_follow_the_augmenters(records):
    random.seed(0)
    options = {"rand_crop": 0.7, "rand_pad": 0.7, "rand_mirror": True, "area_range": (0.3, 3)}
    batches = list(mx.image.ImageDetIter(path_imgrec=records, **options, **SHAPES))
    labels = np.concatenate([batch.label[0] for batch in batches])
    assert labels.shape == (40, 2, 5) and (labels[::2, 1] == -1).all()
    assert_boxes_follow(np.concatenate([batch.data[0] for batch in batches]), labels[:, 0])


@pytest.mark.parametrize("mode", ["center", "overlap"])
def test_boxes_follow_the_record_iterator(records, mode):
    options = {"rand_crop_prob": 0.7, "rand_pad_prob": 0.7, "rand_mirror_prob": 0.5}
    options |= {"num_crop_sampler": 2, "min_crop_scales": (0.5, 0.7), "max_pad_scale": 2}
    options |= {"min_crop_overlaps": [0.1], "crop_emit_mode": mode, "label_pad_width": 15}
    batches = list(mx.io.ImageDetRecordIter(path_imgrec=records, **options, **SHAPES))
    labels = np.concatenate([batch.label[0] for batch in batches])
    assert labels.shape == (40, 19) and (labels[::2, 11:] == -1).all()
    assert labels[:2, :6].tolist() == [[3, 64, 64, 7, 2, 5], [3, 64, 64, 12, 2, 5]]
    assert_boxes_follow(np.concatenate([batch.data[0] for batch in batches]), labels[:, 6:11])


def test_a_fitted_image_lies_at_the_top_left(records):
    options = {"path_imgrec": records, **SHAPES}
    batch = mx.io.ImageDetRecordIter(resize_mode="fit", mean_r=1, **options).next()
    assert batch.label[0][0, :3].asnumpy().tolist() == [3, 42, 64]
    assert batch.data[0][0, 0, 41:43, 0].asnumpy().tolist() == [-1, 0]
    with pytest.raises(mx.MXNetError, match="a label has 12 numbers"):
        mx.io.ImageDetRecordIter(label_pad_width=8, **options)


def test_reshaping_and_drawing(records):
    first, second = (mx.image.detection.ImageDetIter(path_imgrec=records, **SHAPES) for _ in "ab")
    first.reshape((3, 32, 16), (4, 5))
    batch = first.next()
    assert (batch.data[0].shape, batch.label[0].shape) == ((4, 3, 32, 16), (4, 4, 5))
    assert first.sync_label_shape(second).provide_label[0].shape == (4, 4, 5)
    with pytest.raises(ValueError, match="4 or more"):
        second.reshape(label_shape=(3, 5))
    drawn = next(second.draw_next(color=(9, 8, 7), id2labels={3: "a"}))
    assert drawn[8, 30].tolist() == [7, 8, 9]
