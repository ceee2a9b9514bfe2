import pickle
import random

import numpy as np
import pytest

import addback as mx
from addback.gluon.data.vision import transforms as T

PIXELS = np.random.default_rng(0).integers(0, 256, (10, 16, 3), np.uint8)


def image():
    return mx.nd.array(PIXELS, dtype="uint8")


def test_a_pipeline_of_blocks_and_functions():
    mean, std = np.array([0.1, 0.2, 0.3]), (1, 2, 4)
    steps = T.Compose([T.CenterCrop((6, 4)), T.ToTensor(), T.Normalize(mean, std), abs])
    expected = abs((PIXELS[3:7, 5:11] / 255 - mean) / std).transpose(2, 0, 1)
    found = pickle.loads(pickle.dumps(steps))(image())
    np.testing.assert_allclose(found.asnumpy(), expected, atol=1e-6)
    assert steps[:2](image()).shape == (3, 4, 6)


@pytest.mark.parametrize("hybridized", [False, True])
def test_hybrid_transforms(hybridized):
    steps = mx.gluon.nn.HybridSequential()
    steps.add(T.CropResize(2, 1, 4, 3, (8, 6), 0), T.Resize(12, True, 0), T.Cast("float16"))
    steps.hybridize(hybridized)
    expected = PIXELS[1:4, 2:6].repeat(4, 0).repeat(4, 1).astype("float16")
    np.testing.assert_array_equal(steps(image()).asnumpy(), expected, strict=True)


@pytest.mark.parametrize(
    "step",
    [
        T.RandomFlipLeftRight(),
        T.RandomFlipTopBottom(),
        T.RandomBrightness(1.5),
        T.RandomContrast(0.5),
        T.RandomSaturation(0.5),
        T.RandomHue(0.2),
        T.RandomColorJitter(hue=0.2),
        T.RandomLighting(0.5),
        T.RandomResizedCrop((16, 10)),
        T.RandomApply(T.RandomBrightness(0.5)),
        T.Compose([T.ToTensor(), T.RandomRotation((-20, 20), rotate_with_proba=0.5)]),
    ],
    ids=lambda step: type(step).__name__,
)
def test_random_transforms_vary_and_repeat(step):
    def results():
        for seed in random.seed, np.random.seed, mx.random.seed:
            seed(3)
        return [step(image()).asnumpy().tobytes() for _ in range(12)]

    assert len(set(results())) > 1
    assert results() == results()


def test_chances_and_angles():
    x = mx.nd.arange(9).reshape(1, 3, 3)
    assert [T.RandomApply(lambda _: 1, p)(0) for p in (0, 1)] == [0, 1]
    assert T.RandomRotation((10, 20), rotate_with_proba=0)(x) is x
    np.testing.assert_allclose(T.Rotate(90)(x)[0].asnumpy(), np.rot90(x[0].asnumpy()), atol=1e-5)
    with pytest.raises(ValueError, match="angle_limits"):
        T.RandomRotation((2, 1))
