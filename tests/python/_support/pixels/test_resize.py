import numpy as np
import pytest

from addback._support.pixels.resize import (
    AREA,
    AT_RANDOM,
    BY_SIZE,
    CUBIC,
    LANCZOS,
    LINEAR,
    NEAREST,
    resize,
)

IMAGE = np.array([[12, 200, 45, 90, 7], [160, 3, 77, 240, 128], [33, 181, 255, 20, 64]], np.float32)
SMALLER, LARGER, TALLER = (3, 2), (6, 4), (2, 4)
# From MXNet 1.9.1: the smaller image, the second row of the larger, and that of the taller.
KNOWN = {
    NEAREST: ([[12, 200, 90], [160, 3, 240]], [12, 12, 200, 45, 90, 7], [12, 45]),
    LINEAR: (
        [[82.92, 53, 67.33], [88.67, 210.5, 78.33]],
        [104.5, 83.78, 69.95, 114.48, 158.47, 82.62],
        [83.78, 158.47],
    ),
    CUBIC: (
        [[86.93, 45.99, 71.35], [83.44, 215.8, 72.53]],
        [124.1, 70.33, 26.89, 120.78, 200.55, 85.2],
        [70.33, 200.55],
    ),
    AREA: (
        [[90.53, 88.27, 84.4], [93.87, 160.4, 88.53]],
        [110.67, 77.07, 67.27, 115.8, 169.53, 87.67],
        [85.47, 165.27],
    ),
    LANCZOS: (
        [[94.31, 40.57, 80.84], [75.78, 218.16, 68.42]],
        [125.81, 75.99, 10.94, 127.54, 206.39, 84.07],
        [75.99, 206.39],
    ),
}
KNOWN[BY_SIZE] = KNOWN[AREA][0], KNOWN[CUBIC][1], KNOWN[LINEAR][2]


def assert_known(expected, method, below=None):
    sizes = SMALLER, LARGER, TALLER
    smaller, larger, taller = (resize(IMAGE[..., None], *s, method, below)[..., 0] for s in sizes)
    for found, wanted in zip((smaller, larger[1], taller[1]), expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=0.006)  # they have two decimals


@pytest.mark.parametrize("method", KNOWN)
def test_known_images(method):
    assert_known(KNOWN[method], method)


@pytest.mark.parametrize("method", range(5))
def test_the_random_method_is_any_of_the_five(method):
    assert_known(KNOWN[method], AT_RANDOM, lambda count: range(count)[method])


@pytest.mark.parametrize(
    ("method", "row", "expected"),
    [
        (NEAREST, [0, 10, 20], [0, 0, 10, 20]),
        (LINEAR, [0, 40], [0, 10, 30, 40]),
        (LINEAR, [90, 0, 90, 90, 30, 90], [0, 30]),  # no antialiasing
        (AREA, [0, 30, 60], [10, 50]),
        (CUBIC, [0, 32, 0, 0], [19, -3]),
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
