"""Augmenters for detection: callables from an image and its objects to new ones.

The objects are a NumPy array with a row for each: its class, then its left, top, right and bottom
as shares of the image's size, and perhaps more.
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from addback._support.imaging import boxes
from addback._support.imaging.geometry import add_border
from addback.core.errors import BadType, BadValue
from addback.core.types import Array
from addback.image.augmenters import Augmenter, Described, ForceResizeAug, ResizeAug, colour_steps
from addback.image.functions import as_image, fixed_crop, pixels_of
from addback.ndarray.array import NDArray
from addback.ndarray.creation import from_numpy
from addback.ndarray.kinds import in_mode

Example = tuple[NDArray, Array]
Range = tuple[float, float]


class DetAugmenter(Described):
    """The base of augmenters for detection. The keyword arguments are what `dumps` lists."""

    def __call__(self, src: NDArray, label: Array) -> Example:
        raise NotImplementedError(f"{type(self).__name__} must define __call__")


class DetBorrowAug(DetAugmenter):
    """An `Augmenter` that moves no object, such as a change of colour or size."""

    def __init__(self, augmenter: Augmenter) -> None:
        if not isinstance(augmenter, Augmenter):
            raise BadType(f"expected an Augmenter, got a {type(augmenter).__name__}")
        super().__init__()
        self.augmenter = augmenter

    def dumps(self) -> Any:
        return [type(self).__name__.lower(), self.augmenter.dumps()]

    def __call__(self, src: NDArray, label: Array) -> Example:
        return self.augmenter(src), label


class DetRandomSelectAug(DetAugmenter):
    """One of `aug_list` at random, or with probability `skip_prob` none."""

    def __init__(self, aug_list: Any, skip_prob: float = 0) -> None:
        super().__init__(skip_prob=skip_prob)
        self.aug_list = list(aug_list) if isinstance(aug_list, list | tuple) else [aug_list]
        if not all(isinstance(choice, DetAugmenter) for choice in self.aug_list):
            raise BadValue("aug_list must hold only DetAugmenters")
        self.skip_prob = skip_prob if self.aug_list else 1

    def dumps(self) -> Any:
        return [type(self).__name__.lower(), [choice.dumps() for choice in self.aug_list]]

    def __call__(self, src: NDArray, label: Array) -> Example:
        if random.random() < self.skip_prob:
            return src, label
        choice: DetAugmenter = random.choice(self.aug_list)
        return choice(src, label)


class DetHorizontalFlipAug(DetAugmenter):
    """Mirror with probability `p`."""

    def __init__(self, p: float) -> None:
        super().__init__(p=p)
        self.p = p

    def __call__(self, src: NDArray, label: Array) -> Example:
        if random.random() >= self.p:
            return src, label
        return as_image(pixels_of(src)[:, ::-1]), boxes.mirrored(label)


class _WindowAug(DetAugmenter):
    """Draws rectangles whose area, as a share of the image's, and proportions are within ranges."""

    def __init__(self, aspect_ratio_range: Any, area_range: Any, max_attempts: int, **others: Any):
        self.aspect_ratio_range, self.area_range = _range(aspect_ratio_range), _range(area_range)
        self.max_attempts = max_attempts
        super().__init__(
            aspect_ratio_range=self.aspect_ratio_range,
            area_range=self.area_range,
            max_attempts=max_attempts,
            **others,
        )
        (thinnest, widest), (least, most) = self.aspect_ratio_range, self.area_range
        if not 0 < thinnest <= widest or least > most:
            raise BadValue(
                f"aspect_ratio_range is {aspect_ratio_range} and area_range is {area_range}, "
                "expected rising ranges, and positive ratios"
            )

    def _size(self, columns: int, rows: int, inside: bool) -> tuple[int, int] | None:
        """A width and height that fit in the image, or else around it. None if a draw fails."""
        ratio = random.uniform(*self.aspect_ratio_range)
        low, high = (math.sqrt(max(share, 0) * columns * rows / ratio) for share in self.area_range)
        if inside:
            low, high = max(low, 1, 1 / ratio), min(high, rows, columns / ratio)
        else:
            low = max(low, rows, columns / ratio)
        if round(low) > round(high):
            return None
        height = random.uniform(min(low, high), high) if inside else random.uniform(low, high)
        width, height = round(height * ratio), round(height)
        if inside:
            return max(width, 1), max(height, 1)
        return max(width, columns), max(height, rows)


class DetRandomCropAug(_WindowAug):
    """Crop at random, keeping more than `min_object_covered` of each object that the crop touches.

    Objects of which at most `min_eject_coverage` is left are dropped, but never all of them. After
    `max_attempts` the image stays as it is.
    """

    def __init__(
        self,
        min_object_covered: float = 0.1,
        aspect_ratio_range: Any = (0.75, 1.33),
        area_range: Any = (0.05, 1.0),
        min_eject_coverage: float = 0.3,
        max_attempts: int = 50,
    ) -> None:
        super().__init__(
            aspect_ratio_range,
            area_range,
            max_attempts,
            min_object_covered=min_object_covered,
            min_eject_coverage=min_eject_coverage,
        )
        self.min_object_covered, self.min_eject_coverage = min_object_covered, min_eject_coverage
        self.enabled = self.area_range[1] > 0

    def __call__(self, src: NDArray, label: Array) -> Example:
        rows, columns = src.shape[:2]
        for _ in range(self.max_attempts if self.enabled else 0):
            if size := self._size(columns, rows, inside=True):
                left, top = random.randint(0, columns - size[0]), random.randint(0, rows - size[1])
                window = boxes.window_of(src, left, top, *size)
                covered = boxes.coverages(label, window)
                kept = label[covered > self.min_eject_coverage]
                if len(kept) and (covered[covered > 0] > self.min_object_covered).all():
                    return fixed_crop(src, left, top, *size), boxes.seen_through(kept, window)
        return src, label


class DetRandomPadAug(_WindowAug):
    """Put the image at a random place on a larger canvas of the colour `pad_val`."""

    def __init__(
        self,
        aspect_ratio_range: Any = (0.75, 1.33),
        area_range: Any = (1.0, 3.0),
        max_attempts: int = 50,
        pad_val: Any = (128, 128, 128),
    ) -> None:
        self.pad_val = tuple(np.ravel(pad_val).tolist())
        super().__init__(aspect_ratio_range, area_range, max_attempts, pad_val=self.pad_val)
        self.enabled = self.area_range[1] > 1

    def __call__(self, src: NDArray, label: Array) -> Example:
        rows, columns, channels = src.shape
        for _ in range(self.max_attempts if self.enabled else 0):
            if size := self._size(columns, rows, inside=False):
                across, down = size[0] - columns, size[1] - rows
                left, top = random.randint(0, across), random.randint(0, down)
                border = (top, down - top, left, across - left)
                padded = add_border(pixels_of(src), border, self.pad_val[:channels])
                window = boxes.window_of(src, -left, -top, *size)
                return in_mode(from_numpy(padded)), boxes.seen_through(label, window)
        return src, label


def CreateMultiRandCropAugmenter(
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = (0.75, 1.33),
    area_range: Any = (0.05, 1.0),
    min_eject_coverage: Any = 0.3,
    max_attempts: Any = 50,
    skip_prob: float = 0,
) -> DetRandomSelectAug:
    """A choice among `DetRandomCropAug`s. An argument that is a list has a value for each."""
    given = (min_object_covered, aspect_ratio_range, area_range, min_eject_coverage, max_attempts)
    lists = [value if isinstance(value, list) else [value] for value in given]
    number = max(map(len, lists))
    if any(len(values) not in (1, number) for values in lists):
        raise BadValue(f"the lists have lengths {list(map(len, lists))}, expected 1 or {number}")
    crops = [
        DetRandomCropAug(*(values[i % len(values)] for values in lists)) for i in range(number)
    ]
    return DetRandomSelectAug(crops, skip_prob)


def CreateDetAugmenter(
    data_shape: Sequence[int],
    resize: int = 0,
    rand_crop: float = 0,
    rand_pad: float = 0,
    rand_gray: float = 0,
    rand_mirror: bool = False,
    mean: Any = None,
    std: Any = None,
    brightness: float = 0,
    contrast: float = 0,
    saturation: float = 0,
    pca_noise: float = 0,
    hue: float = 0,
    inter_method: int = 2,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = (0.75, 1.33),
    area_range: Any = (0.05, 3.0),
    min_eject_coverage: Any = 0.3,
    max_attempts: Any = 50,
    pad_val: Any = (127, 127, 127),
) -> list[DetAugmenter]:
    """The usual augmenters for detection, in order. `rand_crop` and `rand_pad` are chances."""
    steps: list[DetAugmenter] = []
    if resize > 0:
        steps.append(DetBorrowAug(ResizeAug(resize, inter_method)))
    if rand_crop > 0:
        limits = (min_object_covered, aspect_ratio_range, area_range, min_eject_coverage)
        steps.append(CreateMultiRandCropAugmenter(*limits, max_attempts, 1 - rand_crop))
    if rand_mirror:
        steps.append(DetHorizontalFlipAug(0.5))
    if rand_pad > 0:
        areas = (1.0, max(area_range[1], 1.0))
        pad = DetRandomPadAug(aspect_ratio_range, areas, max_attempts, pad_val)
        steps.append(DetRandomSelectAug([pad], 1 - rand_pad))
    colours = colour_steps(mean, std, brightness, contrast, saturation, hue, pca_noise, rand_gray)
    fit = ForceResizeAug((data_shape[2], data_shape[1]), inter_method)
    return [*steps, *map(DetBorrowAug, [fit, *colours])]


def _range(value: Any) -> Range:
    low, high = value if np.iterable(value) else (value, value)
    return low, high
