"""`ImageIter`: batches of images from records or files, through a list of augmenters."""

from __future__ import annotations

import itertools
import os
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from addback._formats.text_files import parse_numbers, read_image_list, read_index
from addback.core.errors import BadValue, blame, check_choice
from addback.core.exact import exact_dtype, unrounded
from addback.core.files import FilePath, reading
from addback.core.types import Array, as_dtype
from addback.image.augmenters import CreateAugmenter
from addback.image.functions import imdecode, pixels_of
from addback.io.arguments import (
    check_label,
    count,
    image_shape,
    label_axes,
    label_dtype,
    labels_by_key,
    part_of,
)
from addback.io.protocol import BatchIter, DataBatch, DataDesc
from addback.ndarray.array import NDArray
from addback.ndarray.creation import from_numpy
from addback.ndarray.kinds import in_mode
from addback.recordio import MXIndexedRecordIO, MXRecordIO, unpack

Sample = tuple[str, Any, bytes]  # how errors name it, its label, and its encoded image


class ImageIter(BatchIter):
    """Images from `path_imgrec`, or from the files under `path_root` that a list names.

    The list is a `.lst` file (`path_imglist`) or rows of labels and a file name (`imglist`). With
    `path_imgrec`, a `.lst` file chooses and labels the records by their keys in `path_imgidx`.
    Without `aug_list`, other keywords go to `CreateAugmenter`. `dtype` is that of the labels:
    by default float32, or a wider one if that would round a list's whole numbers.
    As in MXNet, the `num_parts` parts are equal, and leave out the remainder.

    For subclasses, `seq` is the epoch's keys and `cur` the position in it. `imgrec` has the record
    of each key, and `imglist` its label and file name; either may be None.
    """

    _create_augmenters: Callable[..., list[Any]] = staticmethod(CreateAugmenter)
    _origin = "a sample"

    def __init__(
        self,
        batch_size: int,
        data_shape: Any,
        label_width: int = 1,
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
        label_name: str = "softmax_label",
        dtype: Any = None,
        last_batch_handle: str = "pad",
        **kwargs: Any,
    ) -> None:
        with blame(type(self).__name__):
            super().__init__(count("batch_size", batch_size))
            check_choice("last_batch_handle", last_batch_handle, ("pad", "discard", "roll_over"))
            self.data_shape = image_shape(data_shape)
            self.label_width = count("label_width", label_width)
            self.auglist = self._augmenters(aug_list, kwargs)
            if imglist is not None and (path_imglist or path_imgrec):
                raise BadValue("imglist cannot be combined with path_imglist or path_imgrec")
            self.imgrec = _Records(path_imgidx, path_imgrec) if path_imgrec else None
            self.imgidx = list(self.imgrec.keys) if self.imgrec else None
            listed = self._listed(path_imglist, imglist, path_root)
            wanted = None if dtype is None else as_dtype(dtype)
            self.dtype = label_dtype((label for _, (label, _) in listed), self.label_width, wanted)
            keys = self.imgidx if self.imgidx and not path_imglist else [key for key, _ in listed]
            total, parts = len(keys), count("num_parts", num_parts)
            self.seq = [keys[i] for i in part_of(total - total % parts or total, parts, part_index)]
        self.imglist = {
            key: (from_numpy(label.astype(self.dtype)), name) for key, (label, name) in listed
        } or None
        self.path_root, self.shuffle, self.num_image = path_root, shuffle, len(self.seq)
        self.last_batch_handle = last_batch_handle
        label_shape = (self.batch_size, *label_axes((self.label_width,)))
        self.provide_data = [DataDesc(data_name, (self.batch_size, *self.data_shape))]
        self.provide_label = [DataDesc(label_name, label_shape, self.dtype.type)]
        self._held: list[Sample] = []
        self.cur, self._has_ended = 0, False
        self.reset()

    def reset(self) -> None:
        if self.shuffle:
            random.shuffle(self.seq)
        self._rewind()

    def hard_reset(self) -> None:
        """Start the next epoch without the examples that would roll over."""
        self._held = []
        self.reset()

    def next_sample(self) -> tuple[Any, bytes]:
        """The next label and encoded image. Raises StopIteration at the end of an epoch."""
        if self.cur >= len(self.seq):
            raise StopIteration
        key = self.seq[self.cur]
        self.cur += 1
        if self.imgrec is None:
            assert self.imglist is not None
            label, name = self.imglist[key]
            self._origin = str(name)
            return label, self.read_image(name)
        record = self.imgrec.read_idx(key)
        self._origin = f"{self.imgrec.uri!s}: the record at byte {self.imgrec.idx[key]}"
        with blame(self._origin):
            header, content = unpack(record)
        return header.label if self.imglist is None else self.imglist[key][0], content

    def read_image(self, fname: str) -> bytes:
        """The content of a file under `path_root`."""
        with reading(os.path.join(os.fsdecode(self.path_root or ""), fname)) as file:
            return file.read()

    def imdecode(self, s: bytes) -> NDArray:
        """The image in a file's or record's content."""
        return imdecode(s, self.data_shape[0] // 3)

    def check_data_shape(self, data_shape: Any) -> None:
        """Refuse a shape that is not channels, height and width."""
        image_shape(data_shape)

    def check_valid_image(self, data: Any) -> None:
        """Refuse a list of images, or an image, whose first item is not an array of pixels."""
        if not np.ndim(data[0]):
            raise BadValue("the image has no pixels")

    def augmentation_transform(self, data: NDArray) -> NDArray:
        """The image after each augmenter."""
        for augmenter in self.auglist:
            data = augmenter(data)
        return data

    def postprocess_data(self, datum: NDArray) -> NDArray:
        """The image with its channels first."""
        planes: NDArray = datum.transpose((2, 0, 1))
        return planes

    def _augmenters(self, aug_list: Any, options: dict[str, Any]) -> Any:
        if aug_list is not None:
            return aug_list  # as in MXNet, it takes the place of the options
        try:
            return self._create_augmenters(self.data_shape, **options)
        except TypeError as error:
            raise BadValue(str(error)) from None

    def _listed(
        self, listing: FilePath | None, rows: Any, root: FilePath | None
    ) -> list[tuple[Any, tuple[Array, str]]]:
        """The key, labels and file name of each line of the list, if there is one."""
        if rows is not None:
            return [(str(key), (_labels_of(row), row[-1])) for key, row in enumerate(rows, 1)]
        if not listing:
            if self.imgrec is None:
                raise BadValue("one of path_imgrec, path_imglist and imglist is required")
            return []
        lines = read_image_list(listing, self.label_width, root)
        entries = [(key, (label, name)) for key, label, name in lines]
        if self.imgrec is None:
            return _with_distinct_keys(entries, lambda line: (line[0].tobytes(), line[1]))
        if not self.imgrec.idx_path:
            raise BadValue("path_imglist with path_imgrec needs path_imgidx too")
        if missing := labels_by_key(listing, lines).keys() - self.imgrec.idx.keys():
            index = self.imgrec.idx_path
            raise BadValue(f"{listing!s} lists the key {min(missing)}, which {index!s} lacks")
        return entries

    def _rewind(self) -> None:
        self.cur, self._has_ended = 0, False
        if self.imgrec is not None:
            self.imgrec.reset()

    def _samples(self) -> Iterator[Sample]:
        """The rest of the epoch, from `next_sample` since a subclass may replace that."""
        for label, content in iter(self.next_sample, None):
            yield self._origin, label, content

    def _next_batch(self) -> DataBatch | None:
        if self._has_ended:
            return None
        held, self._held = self._held, []
        samples = [*held, *itertools.islice(self._samples(), self.batch_size - len(held))]
        missing = self.batch_size - len(samples)
        if not missing:
            # Unlike NDArrayIter, MXNet counts the new examples of a rolled-over batch as `pad`.
            return self._batch(samples, self.batch_size - len(held) if held else 0)
        if samples and self.last_batch_handle == "pad":
            self._rewind()
            first = list(itertools.islice(self._samples(), missing)) or samples
            self.cur, self._has_ended = len(self.seq), True
            return self._batch([*samples, *(first * missing)[:missing]], missing)
        if self.last_batch_handle == "roll_over":
            self._held = samples
        return None

    def _batch(self, samples: list[Sample], pad: int) -> DataBatch:
        data = np.empty((self.batch_size, *self.data_shape), np.float32)
        labels = []
        for row, (origin, label, content) in enumerate(samples):
            with blame(origin):
                image = self.imdecode(content)
                self.check_valid_image([image])
                image, label = self._example(image, label)
                image = self.postprocess_data(image)
                if image.shape != tuple(self.data_shape):
                    raise BadValue(
                        f"the augmenters give {image.shape}, but data_shape is {self.data_shape}"
                    )
            data[row] = pixels_of(image)
            labels.append(label)
        return DataBatch([in_mode(from_numpy(data))], [in_mode(from_numpy(np.stack(labels)))], pad)

    def _example(self, image: NDArray, label: Any) -> tuple[NDArray, Array]:
        """The augmented image, and its label as the batch holds it."""
        values = np.asarray(label, np.float32 if isinstance(label, float) else None)
        check_label(values, self.label_width)
        if values.dtype != self.dtype:
            exact_dtype(values.reshape(1, -1), self.dtype)
        values = values.astype(self.dtype).reshape(label_axes((self.label_width,)))
        return self.augmentation_transform(image), values


class _Records(MXIndexedRecordIO):
    """A reader in which every record has a key, even if the index is absent or repeats one."""

    def __init__(self, index: Any, path: FilePath) -> None:
        super().__init__(index, path, "r")
        entries = read_index(index) if index else list(enumerate(self._reader.offsets()))
        entries = _with_distinct_keys(entries, int)
        self.idx, self.keys = dict(entries), [key for key, _ in entries]

    def open(self) -> None:
        MXRecordIO.open(self)

    def reset(self) -> None:
        self._position = 0


def _with_distinct_keys(
    entries: list[tuple[int, Any]], content: Callable[[Any], Any]
) -> list[tuple[int, Any]]:
    """Joined files repeat keys. An entry that a later, different one would hide gets a new key."""
    last = dict(entries)
    unused = itertools.count(max(last, default=0) + 1)
    return [
        (key if value is last[key] or content(value) == content(last[key]) else next(unused), value)
        for key, value in entries
    ]


def _labels_of(row: Any) -> Array:
    labels = unrounded(row[:-1]).ravel()
    return parse_numbers(labels.tolist()) if labels.dtype.kind == "U" else labels
