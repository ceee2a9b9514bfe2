"""`ImageIter`: batches of images from records or files, through a list of augmenters."""

from __future__ import annotations

import os
import random
from typing import Any

import numpy as np

from addback._formats.records import RecordFile
from addback._formats.text_files import parse_numbers, read_image_list, read_index
from addback.core.errors import BadValue, blame
from addback.core.exact import exact_dtype, unrounded
from addback.core.files import FilePath, reading
from addback.core.types import Array, as_dtype
from addback.image.augmenters import CreateAugmenter
from addback.image.functions import imdecode
from addback.io.arguments import check_label, count, image_shape, label_axes, label_dtype, part_of
from addback.io.epochs import Epochs
from addback.io.protocol import BatchIter, DataBatch, DataDesc
from addback.ndarray.array import NDArray
from addback.ndarray.creation import from_numpy
from addback.recordio import unpack


class ImageIter(BatchIter):
    """Images from `path_imgrec`, or from the files under `path_root` that a list names.

    The list is a `.lst` file (`path_imglist`) or rows of labels and a file name (`imglist`). With
    `path_imgrec`, a `.lst` file chooses and labels the records by their keys in `path_imgidx`.
    Without `aug_list`, other keywords go to `CreateAugmenter`. `dtype` is that of the labels:
    by default float32, or a wider one if that would round a list's whole numbers.
    As in MXNet, the `num_parts` parts are equal, and leave out the remainder.
    """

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
        with blame("ImageIter"):
            self._epochs = Epochs(batch_size, last_batch_handle)
            self.data_shape = image_shape(data_shape)
            self.label_width = count("label_width", label_width)
            if aug_list is not None and kwargs:
                raise BadValue(f"{', '.join(kwargs)} cannot be combined with aug_list")
            try:
                self.auglist = (
                    CreateAugmenter(self.data_shape, **kwargs) if aug_list is None else aug_list
                )
            except TypeError as error:
                raise BadValue(str(error)) from None
            self._records = RecordFile(path_imgrec) if path_imgrec else None
            self._examples = self._list_examples(path_imgidx, path_imglist, imglist)
            listed = (label for label, _ in self._examples if label is not None)
            wanted = None if dtype is None else as_dtype(dtype)
            self.dtype = label_dtype(listed, self.label_width, wanted)
            total, parts = len(self._examples), count("num_parts", num_parts)
            self._order = part_of(total - total % parts or total, parts, part_index).tolist()
        super().__init__(self._epochs.batch_size)
        self.path_root, self.shuffle, self.num_image = path_root, shuffle, len(self._order)
        self.last_batch_handle = last_batch_handle
        label_shape = (self.batch_size, *label_axes((self.label_width,)))
        self.provide_data = [DataDesc(data_name, (self.batch_size, *self.data_shape))]
        self.provide_label = [DataDesc(label_name, label_shape, self.dtype.type)]
        self.reset()

    def reset(self) -> None:
        if self.shuffle:
            random.shuffle(self._order)
        self._epochs.start(np.array(self._order))

    def hard_reset(self) -> None:
        """Start the next epoch without the examples that would roll over."""
        self._epochs.forget()
        self.reset()

    def read_image(self, fname: str) -> bytes:
        """The content of a file under `path_root`."""
        with reading(os.path.join(os.fsdecode(self.path_root or ""), fname)) as file:
            return file.read()

    def imdecode(self, s: bytes) -> NDArray:
        """The image in a file's or record's content."""
        return imdecode(s, self.data_shape[0] // 3)

    def augmentation_transform(self, data: NDArray) -> NDArray:
        """The image after each augmenter."""
        for augmenter in self.auglist:
            data = augmenter(data)
        return data

    def postprocess_data(self, datum: NDArray) -> NDArray:
        """The image with its channels first."""
        planes: NDArray = datum.transpose((2, 0, 1))
        return planes

    def _list_examples(
        self, index: FilePath | None, listing: FilePath | None, rows: Any
    ) -> list[tuple[Any, Any]]:
        """Each example's label (None for a record's own), and its file name or byte offset."""
        if rows is not None and (listing or self._records):
            raise BadValue("imglist cannot be combined with path_imglist or path_imgrec")
        if self._records is None:
            if listing:
                return [(label, name) for _, label, name in read_image_list(listing)]
            if rows is None:
                raise BadValue("one of path_imgrec, path_imglist and imglist is required")
            return [(_labels_of(row), row[-1]) for row in rows]
        offsets = dict(read_index(index)) if index else None
        if not listing:
            return [
                (None, at)
                for at in (self._records.offsets() if offsets is None else offsets.values())
            ]
        if offsets is None:
            raise BadValue("path_imglist with path_imgrec needs path_imgidx too")
        listed = read_image_list(listing)
        if missing := {key for key, _, _ in listed} - offsets.keys():
            raise BadValue(f"{listing!s} lists the key {min(missing)}, which {index!s} lacks")
        return [(label, offsets[key]) for key, label, _ in listed]

    def _next_batch(self) -> DataBatch | None:
        if (selection := self._epochs.take()) is None:
            return None
        examples, pad = selection
        if pad and self.last_batch_handle == "roll_over":
            pad = self.batch_size - pad  # unlike NDArrayIter, MXNet counts the new examples here
        data = np.empty((self.batch_size, *self.data_shape), np.float32)
        labels = np.empty((self.batch_size, self.label_width), self.dtype)
        for row, example in enumerate(examples):
            labels[row], data[row] = self._load(*self._examples[example])
        labels = labels.reshape(self.provide_label[0].shape)
        return DataBatch([from_numpy(data)], [from_numpy(labels)], pad)

    def _load(self, label: Any, source: Any) -> tuple[Any, NDArray]:
        if self._records is None:
            name, content = str(source), self.read_image(source)
        else:
            name = f"{self._records.name}: the record at byte {source}"
            content, _ = self._records.read(source)
        with blame(name):
            if self._records is not None:
                header, content = unpack(content)
                if label is None:
                    label = np.array(header.label, np.float32)
                    exact_dtype(label.reshape(1, -1), self.dtype)
            check_label(label, self.label_width)
            image = self.postprocess_data(self.augmentation_transform(self.imdecode(content)))
            if image.shape != self.data_shape:
                raise BadValue(
                    f"the augmenters give {image.shape}, but data_shape is {self.data_shape}"
                )
        return label, image


def _labels_of(row: Any) -> Array:
    labels = unrounded(row[:-1]).ravel()
    return parse_numbers(labels.tolist()) if labels.dtype.kind == "U" else labels
