"""`ImageDetIter`: batches of images and their objects, through a list of augmenters."""

from __future__ import annotations

import logging
import random
from collections.abc import Iterator
from typing import Any

import numpy as np

from addback._support.imaging import boxes, colour
from addback._support.imaging.opencv import opencv
from addback.core.errors import BadValue, blame
from addback.core.files import FilePath
from addback.core.types import Array
from addback.image.detection_augmenters import CreateDetAugmenter, Example
from addback.image.iterator import ImageIter
from addback.io.arguments import image_shape
from addback.io.protocol import DataDesc
from addback.ndarray.array import NDArray


class ImageDetIter(ImageIter):
    """`ImageIter` for detection. Without `aug_list`, other keywords go to `CreateDetAugmenter`.

    A label is the width of its header, the width of an object, the rest of the header, and the
    objects. A batch has `label_shape` for each image: a row for each object, then rows of -1.
    """

    _create_augmenters = staticmethod(CreateDetAugmenter)

    def __init__(
        self,
        batch_size: int,
        data_shape: Any,
        path_imgrec: FilePath | None = None,
        path_imglist: FilePath | None = None,
        path_root: FilePath | None = None,
        path_imgidx: FilePath | None = None,
        shuffle: bool = False,
        part_index: int = 0,
        num_parts: int = 1,
        aug_list: Any = None,
        imglist: Any = None,
        data_name: str = "data",
        label_name: str = "label",
        last_batch_handle: str = "pad",
        **kwargs: Any,
    ) -> None:
        paths = (path_imgrec, path_imglist, path_root, path_imgidx)
        order = (shuffle, part_index, num_parts)
        names = (data_name, label_name)
        super().__init__(
            batch_size, data_shape, 1, *paths, *order, aug_list, imglist, *names,
            np.float32, last_batch_handle, **kwargs,
        )  # fmt: skip
        self.label_shape = self._estimate_label_shape()
        self.provide_label = [DataDesc(label_name, (self.batch_size, *self.label_shape))]

    def reshape(self, data_shape: Any = None, label_shape: Any = None) -> None:
        """Give later batches another image size, or room for more objects."""
        if label_shape is not None:
            self.check_label_shape(label_shape)
        if data_shape is not None:
            old, self.data_shape = self.data_shape, image_shape(data_shape)
            name = self.provide_data[0][0]
            self.provide_data = [DataDesc(name, (self.batch_size, *self.data_shape))]
            for step in self.auglist:  # the one that resizes to the old shape follows
                inner: Any = getattr(step, "augmenter", None)
                if getattr(inner, "size", None) == old[:0:-1]:
                    inner.size = self.data_shape[:0:-1]
        if label_shape is not None:
            self.label_shape, name = tuple(label_shape), self.provide_label[0][0]
            self.provide_label = [DataDesc(name, (self.batch_size, *self.label_shape))]

    def check_label_shape(self, label_shape: Any) -> None:
        """Refuse a shape that could not hold every image's objects."""
        rows, width = self.label_shape
        if len(label_shape) != 2 or label_shape[0] < rows or label_shape[1] != width:
            raise BadValue(f"label_shape is {label_shape}, expected ({rows} or more, {width})")

    def sync_label_shape(self, it: ImageDetIter, verbose: bool = False) -> ImageDetIter:
        """Give this iterator and `it` the larger of their label shapes, and return `it`."""
        shape = (max(self.label_shape[0], it.label_shape[0]), self.label_shape[1])
        it.reshape(label_shape=shape)
        self.reshape(label_shape=shape)
        if verbose:
            logging.info("Both iterators now have label_shape %s", shape)
        return it

    def augmentation_transform(self, data: NDArray, label: Array) -> Example:  # type: ignore[override]
        """The image and its objects after each augmenter."""
        for augmenter in self.auglist:
            data, label = augmenter(data, label)
        return data, label

    def draw_next(
        self,
        color: Any = None,
        thickness: int = 2,
        mean: Any = None,
        std: Any = None,
        clip: bool = True,
        waitKey: int | None = None,
        window_name: str = "draw_next",
        id2labels: Any = None,
    ) -> Iterator[Array]:
        """The epoch's remaining images in BGR, augmented, with their boxes drawn.

        `mean` and `std` undo a normalization. With `waitKey`, each is shown for that many
        milliseconds, which needs a build of OpenCV that has windows.
        """
        cv2 = opencv()
        mean = colour.IMAGENET_MEAN if mean is True else 0 if mean is None else np.asarray(mean)
        std = colour.IMAGENET_STD if std is True else 1 if std is None else np.asarray(std)
        for _, label, content in self._samples():
            image, objects = self.augmentation_transform(
                self.imdecode(content), self._parse_label(label)
            )
            values = (image.asnumpy() * std + mean)[..., ::-1]
            canvas = np.ascontiguousarray(values.clip(0, 255) if clip else values).astype(np.uint8)
            for row in objects:
                corners = (row[1:5] * (canvas.shape[1::-1] * 2)).astype(int).tolist()
                ink = [random.randrange(256) for _ in range(3)] if color is None else color[::-1]
                cv2.rectangle(canvas, corners[:2], corners[2:], ink, thickness)
                if id2labels and int(row[0]) in id2labels:
                    name, at = str(id2labels[int(row[0])]), (corners[0] + 4, corners[1] + 16)
                    cv2.putText(canvas, name, at, cv2.FONT_HERSHEY_SIMPLEX, 0.5, ink)
            if waitKey is not None:
                cv2.imshow(window_name, canvas)
                cv2.waitKey(waitKey)
            yield canvas

    def _parse_label(self, label: Any) -> Array:
        """The objects of a flat label, without those that have no area, which pad some files."""
        _, objects = boxes.split_label(np.asarray(label, np.float32).ravel())
        real: Array = objects[boxes.areas(objects[boxes.BOX]) > 0]
        return real

    def _estimate_label_shape(self) -> tuple[int, ...]:
        most, width = 0, 0
        for origin, label, _ in self._samples():
            with blame(origin):
                rows, own_width = self._parse_label(label).shape
                if width not in (0, own_width):
                    raise BadValue(f"its objects have {own_width} numbers, and others {width}")
            most, width = max(most, rows), own_width
        if not most:
            raise BadValue("no image has a box whose right and bottom exceed its left and top")
        self.reset()
        return most, width

    def _example(self, image: NDArray, label: Any) -> tuple[NDArray, Array]:
        image, objects = self.augmentation_transform(image, self._parse_label(label))
        rows = np.full(self.label_shape, -1, np.float32)
        if len(objects) > len(rows):
            raise BadValue(f"it has {len(objects)} objects, but label_shape is {self.label_shape}")
        rows[: len(objects)] = objects
        return image, rows
