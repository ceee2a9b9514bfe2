"""What `ImageRecordIter` does to each image."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, get_type_hints

import numpy as np

from addback._support.pixels import colour
from addback._support.pixels.codec import saturate
from addback._support.pixels.resize import METHODS, resize, short_side_size
from addback.core.errors import BadValue
from addback.core.types import Array, Shape
from addback.io.arguments import check_choice, count, parsed

_CROP_ATTEMPTS = 10


class Augmentation(NamedTuple):
    """MXNet's arguments with their defaults, in the order in which they apply."""

    resize: int = -1
    inter_method: int = 1
    pad: int = 0
    fill_value: int = 255
    random_resized_crop: bool = False
    min_random_area: float = 1.0
    max_random_area: float = 1.0
    min_aspect_ratio: float | None = None
    max_aspect_ratio: float = 0.0
    rand_crop: bool = False
    brightness: float = 0.0
    contrast: float = 0.0
    saturation: float = 0.0
    pca_noise: float = 0.0
    mirror: bool = False
    rand_mirror: bool = False
    mean_r: float = 0.0
    mean_g: float = 0.0
    mean_b: float = 0.0
    max_random_contrast: float = 0.0
    max_random_illumination: float = 0.0
    scale: float = 1.0
    std_r: float = 1.0
    std_g: float = 1.0
    std_b: float = 1.0

    @classmethod
    def take_from(cls, arguments: dict[str, Any], shape: Shape, dtype: Any) -> Augmentation:
        """Remove the arguments that are fields from `arguments`, and check them."""
        kinds = get_type_hints(cls)
        self = cls(**{n: parsed(n, arguments.pop(n), kinds[n]) for n in kinds if n in arguments})
        check_choice("inter_method", self.inter_method, METHODS)
        count("pad", self.pad, 0)
        if not 0 <= self.fill_value <= 255:
            raise BadValue(f"fill_value is {self.fill_value}, expected 0 to 255")
        if 0 in (self.std_r, self.std_g, self.std_b):
            raise BadValue("std_r, std_g and std_b must not be 0")
        if shape[0] == 1:
            self._refuse(("contrast", "saturation", "pca_noise"), "for grey images")
        if dtype == np.uint8:
            self._refuse(cls._fields[cls._fields.index("mean_r") :], "with dtype uint8")
        if self.random_resized_crop:
            self._refuse(("rand_crop",), "with random_resized_crop")
            for name, (low, high) in (("random_area", self._areas), ("aspect_ratio", self._ratios)):
                if not 0 < low <= high:
                    raise BadValue(f"min_{name} and max_{name} give the range {low} to {high}")
        elif self._ratios != (1, 1) or self._areas != (1, 1):
            names = ("min_aspect_ratio", "max_aspect_ratio", "min_random_area", "max_random_area")
            self._refuse(names, "without random_resized_crop")
        return self

    def apply(self, pixels: Array, out: Array, rng: np.random.Generator) -> None:
        """Write the finished image to `out`, which has its channels first."""
        channels, height, width = out.shape
        if self.resize > 0:
            pixels = self._resized(pixels, *short_side_size(pixels, self.resize), rng)
        if self.pad:
            border = [(self.pad, self.pad)] * 2 + [(0, 0)]
            pixels = np.pad(pixels, border, constant_values=self.fill_value)
        pixels = self._jittered(self._cropped(pixels, width, height, rng), rng)
        if self.mirror or (self.rand_mirror and rng.random() < 0.5):
            pixels = pixels[:, ::-1]
        out[...] = pixels.transpose(2, 0, 1)
        if out.dtype == np.uint8:
            return
        gain = self.scale * (1 + rng.uniform(-1, 1) * self.max_random_contrast)
        shift = self.scale * rng.uniform(-1, 1) * self.max_random_illumination
        means, stds = (self.mean_r, self.mean_g, self.mean_b), (self.std_r, self.std_g, self.std_b)
        for plane, mean, std in zip(out, means[:channels], stds):
            plane -= mean
            plane *= gain / std
            plane += shift / std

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
        return resize(pixels, width, height, self.inter_method, lambda n: int(rng.integers(n)))

    def _cropped(self, pixels: Array, width: int, height: int, rng: np.random.Generator) -> Array:
        if self.random_resized_crop and (self._areas, self._ratios) != ((1, 1), (1, 1)):
            for _ in range(_CROP_ATTEMPTS):
                area = rng.uniform(*self._areas) * pixels.shape[0] * pixels.shape[1]
                ratio = rng.uniform(*self._ratios) ** (1 if rng.random() < 0.5 else -1)
                columns, rows = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
                if 0 < rows <= pixels.shape[0] and 0 < columns <= pixels.shape[1]:
                    return self._resized(_window(pixels, columns, rows, rng), width, height, rng)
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
        for i in rng.permutation(3):
            if limits[i]:
                pixels = saturate(changes[i](pixels, 1 + rng.uniform(-1, 1) * limits[i]), np.uint8)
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
    room = np.array(pixels.shape[:2]) - (height, width)
    top, left = room // 2 if rng is None else rng.integers(room + 1)
    return pixels[top : top + height, left : left + width]
