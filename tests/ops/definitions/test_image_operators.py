"""What the cases of `mx.nd.image` cannot show: bytes, draws and refusals."""

import colorsys

import numpy as np
import pytest

import addback as mx

image = mx.nd.image
PIXELS = np.random.RandomState(0).randint(0, 256, (5, 7, 3)).astype("uint8")


def as_bytes(values):
    return mx.nd.array(values, dtype="uint8")


def test_bytes_saturate_and_are_truncated():
    result = image.random_brightness(as_bytes([[[200, 100, 31]]]), 1.5, 1.5)
    assert result.dtype == np.uint8 and result.asnumpy().tolist() == [[[255, 150, 46]]]
    result = image.adjust_lighting(as_bytes([[[200, 100, 31]]]), alpha=(1, 0, 0))
    assert result.asnumpy().tolist() == [[[168, 67, 0]]]


@pytest.mark.parametrize("turns", [0, 0.2, 0.75, 1.1])
def test_hue_turns_as_in_hls(turns):
    hls = (colorsys.rgb_to_hls(*pixel) for pixel in PIXELS.reshape(-1, 3) / 255)
    expected = [colorsys.hls_to_rgb((hue + turns) % 1, *rest) for hue, *rest in hls]
    result = image.random_hue(mx.nd.array(PIXELS), turns, turns).asnumpy()
    np.testing.assert_allclose(result.reshape(-1, 3) / 255, expected, atol=1e-5)


def test_each_image_of_a_batch_has_its_own_draw():
    mx.random.seed(0)
    batch = as_bytes([PIXELS] * 200)
    flipped = image.random_flip_left_right(batch).asnumpy()
    counts = [(flipped == x).all((1, 2, 3)).sum() for x in (PIXELS, PIXELS[:, ::-1])]
    assert sum(counts) == 200 and min(counts) > 70
    factors = image.random_brightness(mx.nd.ones((200, 1, 1, 1)), 0.5, 2).asnumpy()
    assert 0.5 <= factors.min() < 0.6 and 1.9 < factors.max() <= 2


def test_a_size_is_the_width_and_the_height_or_the_shorter_side():
    assert image.resize(as_bytes(PIXELS), size=(4, 3)).shape == (3, 4, 3)
    assert image.resize(as_bytes(PIXELS), size=4).shape == (4, 4, 3)
    assert image.resize(as_bytes(PIXELS), size=4, keep_ratio=True).shape == (4, 5, 3)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda x: image.crop(x, 5, 0, 3, 1), "too small"),
        (lambda x: image.resize(x, size=(2, 0)), "size is"),
        (lambda x: image.resize(x, size=2, interp=7), "interp is 7"),
        (lambda x: image.random_hue(x, 2, 1), "over max_factor"),
        (lambda x: image.random_contrast(x[:, :, :2], 1, 2), "1 or 3 channels"),
        (lambda x: image.flip_left_right(x[0]), "height, width, channel"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises(mx.MXNetError, match=cause):
        call(as_bytes(PIXELS))
