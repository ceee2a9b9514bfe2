"""The last step of the record iterators: from an image's pixels to the numbers of a batch."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from addback._support.imaging.colour import saturate
from addback._support.imaging.geometry import mirror
from addback._support.imaging.opencv import opencv
from addback.core.errors import BadValue
from addback.core.types import Array


class Normalization(NamedTuple):
    """MXNet's arguments with their defaults. As there, uint8 takes only the mirroring."""

    mirror: bool = False
    rand_mirror: bool = False
    mean_r: float = 0.0
    mean_g: float = 0.0
    mean_b: float = 0.0
    mean_a: float = 0.0
    max_random_contrast: float = 0.0
    max_random_illumination: float = 0.0
    scale: float = 1.0
    std_r: float = 1.0
    std_g: float = 1.0
    std_b: float = 1.0
    std_a: float = 1.0

    def check(self) -> None:
        if 0 in (self.std_r, self.std_g, self.std_b, self.std_a):
            raise BadValue("std_r, std_g, std_b and std_a must not be 0")

    def write(
        self, pixels: Array, mean_image: Array | None, out: Array, rng: np.random.Generator
    ) -> None:
        """Fill `out`, which has its channels first. A mean image replaces `mean_r` and so on."""
        if self.mirror or (self.rand_mirror and rng.random() < 0.5):
            pixels = mirror(pixels)
            mean_image = None if mean_image is None else mean_image[..., ::-1]
        planes = opencv().split(pixels)
        if out.dtype == np.uint8:
            np.stack(planes, out=out)
            return
        colour = (self.mean_r, self.mean_g, self.mean_b, self.mean_a)
        means = np.array(colour, np.float32) if mean_image is None else mean_image
        if out.dtype == np.int8:
            for target, plane, mean in zip(out, planes, means):
                target[...] = saturate(plane - np.floor(mean + 0.5), np.int8)
            return
        gain = self.scale * (1 + rng.uniform(-1, 1) * self.max_random_contrast)
        shift = self.scale * rng.uniform(-1, 1) * self.max_random_illumination
        stds = (self.std_r, self.std_g, self.std_b, self.std_a)
        for target, plane, mean, std in zip(out, planes, means, stds):
            np.subtract(plane, mean, out=target, dtype=target.dtype)
            if gain != std:
                target *= gain / std
            if shift:
                target += shift / std
