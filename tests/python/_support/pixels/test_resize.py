import numpy as np
import pytest

from addback._support.pixels.resize import AREA, CUBIC, LANCZOS, LINEAR, NEAREST, resize


@pytest.mark.parametrize(
    ("method", "row", "expected"),
    [
        (NEAREST, [0, 10, 20], [0, 0, 10, 20]),
        (LINEAR, [0, 40], [0, 10, 30, 40]),
        (LINEAR, [90, 0, 90, 90, 30, 90], [0, 30]),  # no antialiasing
        (AREA, [0, 30, 60], [10, 50]),
        (CUBIC, [0, 32, 0, 0], [19, -3]),
        (LANCZOS, [7, 7, 7], [7, 7]),
    ],
)
def test_known_answers_along_both_axes(method, row, expected):
    pixels = np.array(row, np.float32).reshape(1, -1, 1)
    wide = resize(pixels, len(expected), 1, method, None)
    tall = resize(pixels.transpose(1, 0, 2), 1, len(expected), method, None)
    np.testing.assert_allclose([wide.ravel(), tall.ravel()], [expected] * 2, atol=1e-5)


def test_overshoot_saturates():
    pixels = np.array([0, 255, 255, 0, 0, 0], np.uint8).reshape(1, -1, 1)
    assert resize(pixels, 3, 1, CUBIC, None).ravel().tolist() == [128, 128, 0]
    assert resize(pixels, 12, 1, CUBIC, None)[0, [3, 4, 7], 0].tolist() == [255, 255, 0]
