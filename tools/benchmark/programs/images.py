"""Resizing a photo, and epochs of photos as ImageNet's training reads them."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from tools.benchmark.job import Array, Step

RECORDS = 256


def _photo(mx: Any, seed: int, width: int, height: int) -> Array:
    """Smooth patches with some grain, which compress about as a photo does."""
    rng = np.random.default_rng(seed)
    patches = mx.nd.array(rng.uniform(20, 235, (height // 16, width // 16, 3)))
    smooth = mx.image.imresize(patches, width, height).asnumpy()
    pixels: Array = (smooth + rng.uniform(-10, 10, smooth.shape)).astype(np.uint8)
    return pixels


def resize_on_mx(mx: Any, folder: Path) -> Step:
    pixels = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    image = mx.nd.array(pixels, dtype="uint8")
    return lambda: [mx.image.imresize(image, 224, 224).asnumpy()]


def write_records(folder: Path) -> None:
    import addback as mx  # the other engines' Pythons do not have it

    with mx.recordio.MXRecordIO(folder / "photos.rec", "w") as writer:
        for i in range(RECORDS):
            writer.write(mx.recordio.pack_img((0, i, i, 0), _photo(mx, i, 341, 256), quality=90))


def records_on_mx(mx: Any, folder: Path) -> Step:
    batches = mx.io.ImageRecordIter(
        path_imgrec=str(folder / "photos.rec"),
        data_shape=(3, 224, 224),
        batch_size=32,
        mirror=True,
        mean_r=123.68,
        mean_g=116.28,
        mean_b=103.53,
        std_r=58.395,
        std_g=57.12,
        std_b=57.375,
        verbose=False,
    )

    def epoch() -> list[Array]:
        batches.reset()
        return [batch.data[0][0].asnumpy() for batch in batches]

    return epoch


def loader_on_mx(workers: int, mx: Any, folder: Path) -> Step:
    data, steps = mx.gluon.data, mx.gluon.data.vision.transforms
    photos = data.SimpleDataset([mx.nd.array(_photo(mx, 0, 500, 375), dtype="uint8")] * 64)
    prepare = [steps.Resize(256, keep_ratio=True), steps.CenterCrop(224), steps.ToTensor()]
    loader = data.DataLoader(photos.transform(steps.Compose(prepare)), 16, num_workers=workers)
    # Means, since versions of OpenCV round a few pixels differently.
    return lambda: [batch[0].asnumpy().mean((1, 2)) for batch in loader]
