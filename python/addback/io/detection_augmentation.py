"""What `ImageDetRecordIter` does to each image and its objects."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from addback._support.imaging import boxes, colour
from addback._support.imaging.geometry import METHODS, add_border, mirror, resize, short_side_size
from addback.core.errors import BadValue, check_choice
from addback.core.types import Array
from addback.io.arguments import count

Floats = tuple[float, ...]
Random = np.random.Generator

_LEAST_PADDING = 1.05


class DetectionAugmentation(NamedTuple):
    """MXNet's arguments with their defaults, in the order in which they apply.

    A tuple has one value for each crop sampler, or one for all of them.
    """

    resize: int = -1
    inter_method: int = 1
    random_hue_prob: float = 0.0
    max_random_hue: int = 0
    random_illumination_prob: float = 0.0
    max_random_illumination: int = 0
    random_saturation_prob: float = 0.0
    max_random_saturation: int = 0
    random_contrast_prob: float = 0.0
    max_random_contrast: float = 0.0
    rand_mirror_prob: float = 0.0
    rand_pad_prob: float = 0.0
    max_pad_scale: float = 1.0
    fill_value: int = 127
    rand_crop_prob: float = 0.0
    num_crop_sampler: int = 1
    max_crop_trials: tuple[int, ...] = (25,)
    min_crop_scales: Floats = (0.0,)
    max_crop_scales: Floats = (1.0,)
    min_crop_aspect_ratios: Floats = (1.0,)
    max_crop_aspect_ratios: Floats = (1.0,)
    min_crop_overlaps: Floats = (0.0,)
    max_crop_overlaps: Floats = (1.0,)
    min_crop_sample_coverages: Floats = (0.0,)
    max_crop_sample_coverages: Floats = (1.0,)
    min_crop_object_coverages: Floats = (0.0,)
    max_crop_object_coverages: Floats = (1.0,)
    crop_emit_mode: str = "center"
    emit_overlap_thresh: float = 0.3
    resize_mode: str = "force"

    def check(self, channels: int) -> None:
        check_choice("inter_method", self.inter_method, METHODS)
        check_choice("crop_emit_mode", self.crop_emit_mode, ("center", "overlap"))
        check_choice("resize_mode", self.resize_mode, ("force", "shrink", "fit"))
        samplers = count("num_crop_sampler", self.num_crop_sampler)
        for name, value in self._asdict().items():
            if isinstance(value, tuple) and (len(value) not in (1, samplers) or min(value) < 0):
                raise BadValue(
                    f"{name} is {value}, expected 1 or num_crop_sampler={samplers} values, "
                    "none negative"
                )
        if channels != 3 and any(chance > 0 and limit for chance, limit in self._hls_limits):
            raise BadValue("random hue, illumination and saturation need 3 channels")

    def apply(
        self, pixels: Array, objects: Array, width: int, height: int, rng: Random
    ) -> tuple[Array, Array]:
        """The image, no larger than `width` by `height`, and the objects that are left in it."""
        if self.resize > 0:
            size = short_side_size(pixels, self.resize)
            pixels = resize(pixels, *size, self.inter_method, rng.integers)
        pixels = self._jittered(pixels, rng)
        if rng.random() < self.rand_mirror_prob:
            pixels, objects = mirror(pixels), boxes.mirrored(objects)
        if rng.random() < self.rand_pad_prob:
            pixels, objects = self._padded(pixels, objects, rng)
        if rng.random() < self.rand_crop_prob:
            pixels, objects = self._cropped(pixels, objects, rng)
        if self.resize_mode != "force":
            rows, columns = pixels.shape[:2]
            if self.resize_mode == "shrink" and rows <= height and columns <= width:
                return pixels, objects
            width, height = (
                max(1, min(width, columns * height // rows)),
                max(1, min(height, rows * width // columns)),
            )
        return resize(pixels, width, height, self.inter_method, rng.integers), objects

    @property
    def _hls_limits(self) -> tuple[tuple[float, int], ...]:
        return (
            (self.random_hue_prob, self.max_random_hue),
            (self.random_illumination_prob, self.max_random_illumination),
            (self.random_saturation_prob, self.max_random_saturation),
        )

    def _jittered(self, pixels: Array, rng: Random) -> Array:
        shifts = [
            int(rng.uniform(-1, 1) * limit) if rng.random() < chance else 0
            for chance, limit in self._hls_limits
        ]
        if any(shifts):
            pixels = colour.shift_hls(pixels, *shifts)
        if rng.random() < self.random_contrast_prob:
            factor = 1 + rng.uniform(-1, 1) * self.max_random_contrast
            pixels = colour.saturate(colour.brightness(pixels, factor), np.uint8)
        return pixels

    def _padded(self, pixels: Array, objects: Array, rng: Random) -> tuple[Array, Array]:
        scale = 1 + rng.random() * (self.max_pad_scale - 1)
        if scale < _LEAST_PADDING:
            return pixels, objects
        rows, columns = pixels.shape[:2]
        height, width = int(rows * scale), int(columns * scale)
        top, left = rng.integers((height - rows + 1, width - columns + 1)).tolist()
        border = (top, height - rows - top, left, width - columns - left)
        window = boxes.window_of(pixels, -left, -top, width, height)
        return add_border(pixels, border, self.fill_value), boxes.seen_through(objects, window)

    def _cropped(self, pixels: Array, objects: Array, rng: Random) -> tuple[Array, Array]:
        """The first crop that one of the samplers finds, or else the whole image."""
        rows, columns = pixels.shape[:2]
        for sampler in rng.permutation(self.num_crop_sampler).tolist():
            for _ in range(self.max_crop_trials[sampler % len(self.max_crop_trials)]):
                width, height = self._crop_size(sampler, columns, rows, rng)
                top, left = rng.integers((rows - height + 1, columns - width + 1)).tolist()
                window = boxes.window_of(pixels, left, top, width, height)
                kept = objects[self._remain(objects, window)]
                if not len(objects) or (len(kept) and self._suits(sampler, objects, window)):
                    crop = pixels[top : top + height, left : left + width]
                    return crop, boxes.seen_through(kept, window)
        return pixels, objects

    def _range(self, name: str, sampler: int) -> tuple[float, float]:
        lows, highs = getattr(self, f"min_crop_{name}"), getattr(self, f"max_crop_{name}")
        return lows[sampler % len(lows)], highs[sampler % len(highs)]

    def _crop_size(self, sampler: int, columns: int, rows: int, rng: Random) -> tuple[int, int]:
        low, high = self._range("scales", sampler)
        scale = max(low + rng.random() * (high - low), 1e-6)
        low, high = (ratio * rows / columns for ratio in self._range("aspect_ratios", sampler))
        low, high = max(low, scale**2), min(high, scale**-2)  # so that the crop fits
        stretch = math.sqrt(max(low + rng.random() * (high - low), 1e-12))
        width, height = int(columns * scale * stretch), int(rows * scale / stretch)
        return min(max(width, 1), columns), min(max(height, 1), rows)

    def _suits(self, sampler: int, objects: Array, window: Array) -> bool:
        """Whether some object meets all of the sampler's limits."""
        inside, area = boxes.areas_inside(objects, window), boxes.areas(window)
        measures = {
            "overlaps": inside / (area + boxes.areas(objects[boxes.BOX]) - inside),
            "sample_coverages": inside / area,
            "object_coverages": boxes.coverages(objects, window),
        }
        meets = np.ones(len(objects), bool)
        for name, values in measures.items():
            low, high = self._range(name, sampler)
            shares = values.round(6)  # or a whole object may count as 1.0000001
            meets &= (low <= shares) & (shares <= high)
        return bool(meets.any())

    def _remain(self, objects: Array, window: Array) -> Array:
        if self.crop_emit_mode == "overlap":
            return boxes.coverages(objects, window) > self.emit_overlap_thresh
        centres = (objects[:, 1:3] + objects[:, 3:5]) / 2
        return np.asarray(((window[:2] <= centres) & (centres < window[2:])).all(1))
