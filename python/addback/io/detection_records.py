"""`ImageDetRecordIter`: batches of images and their objects from a record file."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from addback._support.imaging.boxes import split_label
from addback.core.errors import BadValue, blame, check_choice
from addback.core.types import FLOAT32, Array, Shape
from addback.io.arguments import check_label, parsed, take_fields
from addback.io.detection_augmentation import DetectionAugmentation
from addback.io.image_records import Recipe, RecordIter, Source
from addback.io.normalization import Normalization

_PREFIX = 4  # the image's channels, height and width, and the label's length


class ImageDetRecordIter(RecordIter):
    """Batches for detection, from records whose labels are a header and then objects.

    A row of the batch's labels holds the image's channels, height and width, the label's length,
    and the label, filled with `label_pad_value` to `label_pad_width` or to the file's longest.
    With `resize_mode` "fit" or "shrink", the image keeps its proportions and lies at the top left.
    """

    def __init__(self, *, label_name: str = "label", **kwargs: Any) -> None:
        super().__init__(label_name=label_name, **kwargs)

    def _recipe(self, arguments: dict[str, Any], source: Source, shape: Shape) -> Recipe:
        augmentation = take_fields(DetectionAugmentation, arguments)
        augmentation.check(shape[0])
        check_choice("aug_seq", arguments.pop("aug_seq", "det_aug_default"), ["det_aug_default"])
        for name in ("std_r", "std_g", "std_b", "std_a"):  # here, 0 means none
            arguments[name] = parsed(name, arguments.get(name, 0), float) or 1
        # These would mirror the image without its boxes.
        for name in ("mirror", "rand_mirror"):
            if parsed(name, arguments.pop(name, False), bool):
                raise BadValue(f"there is no argument {name!r}; use rand_mirror_prob")
        width = parsed("label_width", arguments.pop("label_width", -1), int)
        padded = parsed("label_pad_width", arguments.pop("label_pad_width", 0), int)
        filler = parsed("label_pad_value", arguments.pop("label_pad_value", -1), float)
        longest = _longest_label(source, width)
        if 0 < padded < longest:
            raise BadValue(f"label_pad_width is {padded}, but a label has {longest} numbers")
        row_width = _PREFIX + max(padded, longest)
        prepare = partial(_prepare, augmentation, shape, np.full(row_width, filler, np.float32))
        return Recipe(prepare, take_fields(Normalization, arguments), row_width, FLOAT32)


def _prepare(
    augmentation: DetectionAugmentation,
    shape: Shape,
    blank_row: Array,
    pixels: Array,
    label: Any,
    rng: np.random.Generator,
) -> tuple[Array, Any]:
    header, objects = split_label(np.asarray(label, np.float32).ravel())
    pixels, objects = augmentation.apply(pixels, objects, shape[2], shape[1], rng)
    sizes = (shape[0], *pixels.shape[:2], header.size + objects.size)
    numbers = np.concatenate([sizes, header, objects.ravel()])
    return pixels, np.concatenate([numbers, blank_row[len(numbers) :]])


def _longest_label(source: Source, label_width: int) -> int:
    """Over all parts of the file, so that their batches have one shape."""
    longest = 0
    for offset in source.offsets.tolist():
        _, label, _ = source.read(offset)
        if label_width > 0:
            with blame(source.name(offset)):
                check_label(label, label_width)
        longest = max(longest, np.size(label))
    return longest
