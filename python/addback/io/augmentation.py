"""What `ImageRecordIter` does to each image."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from addback._support.imaging import colour
from addback._support.imaging.colour import saturate
from addback._support.imaging.geometry import METHODS, add_border, resize, short_side_size, warp
from addback.core.errors import BadValue, check_choice
from addback.core.types import Array
from addback.io.arguments import count, parsed

_CROP_ATTEMPTS = 10


class Augmentation(NamedTuple):
    """MXNet's arguments with their defaults, in the order in which they apply."""

    resize: int = -1
    inter_method: int = 1
    max_rotate_angle: int = 0
    rotate: int = -1
    rotate_list: str = ""
    max_shear_ratio: float = 0.0
    min_random_scale: float = 1.0
    max_random_scale: float = 1.0
    min_img_size: float = 0.0
    max_img_size: float = 1e10
    pad: int = 0
    fill_value: int = 255
    random_resized_crop: bool = False
    min_random_area: float = 1.0
    max_random_area: float = 1.0
    min_aspect_ratio: float | None = None
    max_aspect_ratio: float = 0.0
    min_crop_size: int = -1
    max_crop_size: int = -1
    rand_crop: bool = False
    brightness: float = 0.0
    contrast: float = 0.0
    saturation: float = 0.0
    random_h: int = 0
    random_l: int = 0
    random_s: int = 0
    pca_noise: float = 0.0

    def check(self, channels: int) -> None:
        check_choice("inter_method", self.inter_method, METHODS)
        count("pad", self.pad, 0)
        if not 0 <= self.fill_value <= 255:
            raise BadValue(f"fill_value is {self.fill_value}, expected 0 to 255")
        if channels != 3:
            names = ("contrast", "saturation", "random_h", "random_l", "random_s", "pca_noise")
            self._refuse(names, "without 3 channels")
        ranges = {"aspect_ratio": self._ratios}
        if self.random_resized_crop:
            self._refuse(("rand_crop",), "with random_resized_crop")
            ranges["random_area"] = self._areas
        else:
            ranges["random_scale"] = (self.min_random_scale, self.max_random_scale)
            if (self.min_crop_size, self.max_crop_size) != (-1, -1):
                ranges["crop_size"] = (self.min_crop_size, self.max_crop_size)
        for name, (low, high) in ranges.items():
            if not 0 <= low <= high < math.inf or not high or (name == "crop_size" and not low):
                raise BadValue(f"min_{name} and max_{name} give the range {low} to {high}")
        self._listed_angles()

    def apply(self, pixels: Array, width: int, height: int, rng: np.random.Generator) -> Array:
        """The image at `width` by `height`."""
        if self.resize > 0:
            pixels = self._resized(pixels, *short_side_size(pixels, self.resize), rng)
        pixels = self._warped(pixels, rng)
        if self.pad:
            pixels = add_border(pixels, (self.pad,) * 4, self.fill_value)
        return self._jittered(self._cropped(pixels, width, height, rng), rng)

    @property
    def _areas(self) -> tuple[float, float]:
        return self.min_random_area, self.max_random_area

    @property
    def _ratios(self) -> tuple[float, float]:
        if self.min_aspect_ratio is None:
            return 1 - self.max_aspect_ratio, 1 + self.max_aspect_ratio
        return self.min_aspect_ratio, self.max_aspect_ratio

    def _refuse(self, names: tuple[str, ...], when: str) -> None:
        for name in names:
            if (value := getattr(self, name)) != self._field_defaults[name]:
                raise BadValue(f"{name}={value!r} is not supported {when}")

    def _resized(self, pixels: Array, width: int, height: int, rng: np.random.Generator) -> Array:
        return resize(pixels, width, height, self.inter_method, rng.integers)

    def _listed_angles(self) -> tuple[int, ...]:
        if not self.rotate_list:
            return ()
        return tuple(parsed("rotate_list", f"({self.rotate_list},)", tuple[int, ...]))

    def _warped(self, pixels: Array, rng: np.random.Generator) -> Array:
        """The image turned, sheared, scaled and stretched. A resized crop does the last two."""
        scales, ratios = (self.min_random_scale, self.max_random_scale), self._ratios
        if self.random_resized_crop:
            scales = ratios = (1, 1)
        turns = self.max_rotate_angle > 0 or self.rotate > 0 or self.rotate_list
        if not turns and self.max_shear_ratio <= 0 and scales == ratios == (1, 1):
            return pixels
        if self.rotate_list:
            degrees = int(rng.choice(self._listed_angles()))
        elif self.rotate > 0:
            degrees = self.rotate
        else:
            limit = max(self.max_rotate_angle, 0)
            degrees = int(rng.integers(-limit, limit + 1))
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        shear = rng.uniform(-1, 1) * self.max_shear_ratio
        scale, ratio = rng.uniform(*scales), rng.uniform(*ratios)
        stretch = np.array([[1, shear * ratio], [0, ratio]]) * 2 * scale / (1 + ratio)
        size = np.float32(scale) * np.array(pixels.shape[1::-1], np.float32)
        size = np.maximum(np.minimum(size, self.max_img_size), max(self.min_img_size, 1))
        matrix = stretch @ [[cos, sin], [-sin, cos]]
        return warp(pixels, matrix, size, self.fill_value, self.inter_method, rng.integers)

    def _cropped(self, pixels: Array, width: int, height: int, rng: np.random.Generator) -> Array:
        if self.random_resized_crop and (self._areas, self._ratios) != ((1, 1), (1, 1)):
            for _ in range(_CROP_ATTEMPTS):
                area = rng.uniform(*self._areas) * pixels.shape[0] * pixels.shape[1]
                ratio = rng.uniform(*self._ratios) ** (1 if rng.random() < 0.5 else -1)
                columns, rows = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
                if 0 < rows <= pixels.shape[0] and 0 < columns <= pixels.shape[1]:
                    return self._resized(_window(pixels, columns, rows, rng), width, height, rng)
        if self.max_crop_size > 0 and not self.random_resized_crop:
            if min(pixels.shape[:2]) < self.max_crop_size:
                raise BadValue(
                    f"it is {pixels.shape[1]} by {pixels.shape[0]}, "
                    f"but max_crop_size is {self.max_crop_size}"
                )
            side = int(rng.integers(self.min_crop_size, self.max_crop_size + 1))
            square = _window(pixels, side, side, rng if self.rand_crop else None)
            return self._resized(square, width, height, rng)
        if pixels.shape[0] < height:
            pixels = self._resized(
                pixels, _scaled(pixels.shape[1], height, len(pixels)), height, rng
            )
        if pixels.shape[1] < width:
            pixels = self._resized(pixels, width, _scaled(len(pixels), width, pixels.shape[1]), rng)
        return _window(pixels, width, height, rng if self.rand_crop else None)

    def _jittered(self, pixels: Array, rng: np.random.Generator) -> Array:
        changes = (colour.brightness, colour.contrast, colour.saturation)
        limits = (self.brightness, self.contrast, self.saturation)
        for i in rng.permutation(3) if any(limits) else ():
            if limits[i]:
                pixels = saturate(changes[i](pixels, 1 + rng.uniform(-1, 1) * limits[i]), np.uint8)
        if any(hls := (self.random_h, self.random_l, self.random_s)):
            # MXNet's blend of two draws, which makes the largest shifts rare.
            shifts = np.array([0.2, 0.8]) @ rng.uniform(-1, 1, (2, 3)) * hls
            pixels = colour.shift_hls(pixels, *shifts.astype(int))
        if self.pca_noise:
            pixels = saturate(
                colour.lighting(pixels, rng.normal(size=3) * self.pca_noise), np.uint8
            )
        return pixels


def _scaled(size: int, new: int, old: int) -> int:
    """`size * new / old` in float32, whose rounding decides MXNet's size."""
    return int(np.float32(new) / np.float32(old) * np.float32(size))


def _window(pixels: Array, width: int, height: int, rng: np.random.Generator | None) -> Array:
    """A window at a random position, or without `rng` in the centre."""
    down, across = pixels.shape[0] - height, pixels.shape[1] - width
    top, left = down // 2, across // 2
    if rng is not None:
        top, left = int(rng.integers(down + 1)), int(rng.integers(across + 1))
    return pixels[top : top + height, left : left + width]
