"""`ImageRecordIter`: batches of images from a record file, decoded by background threads."""

from __future__ import annotations

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from addback._formats.records import RecordFile
from addback._formats.text_files import read_image_list, read_index
from addback._support.pixels.codec import decode
from addback.core.errors import BadValue, blame
from addback.core.extras import require
from addback.core.files import FilePath
from addback.core.types import Array, Shape, as_dtype
from addback.io.arguments import (
    check_choice,
    check_label,
    count,
    image_shape,
    label_axes,
    label_dtype,
    parsed,
    part_of,
    refuse_others,
)
from addback.io.augmentation import Augmentation
from addback.io.background import Background
from addback.io.epochs import Rounds, Selection
from addback.io.protocol import DataBatch, FileIter
from addback.recordio import unpack

# The chunk arguments only approximate the full shuffle that `shuffle` gives here.
_HARMLESS = ("verbose", "ctx", "device_id", "shuffle_chunk_size", "shuffle_chunk_seed")
_NEUTRAL = {
    "aug_seq": "aug_default",
    "max_crop_size": -1,
    "max_img_size": 1e10,
    "max_random_scale": 1.0,
    "max_rotate_angle": 0,
    "max_shear_ratio": 0.0,
    "mean_a": 0.0,
    "mean_img": "",
    "min_crop_size": -1,
    "min_img_size": 0.0,
    "min_random_scale": 1.0,
    "random_h": 0,
    "random_l": 0,
    "random_s": 0,
    "rotate": -1,
    "rotate_list": "",
    "std_a": 1.0,
}


class ImageRecordIter(FileIter):
    """Batches of RGB or grey images of `data_shape`, from the records that `pack_img` makes.

    Each image is resized (`resize`, `inter_method`), padded (`pad`, `fill_value`), cropped (in the
    centre, or by `rand_crop` or `random_resized_crop`), jittered (`brightness`, `contrast`,
    `saturation`, `pca_noise`), mirrored (`mirror`, `rand_mirror`) and normalized (`mean_r`,
    `std_r` and so on, `scale`). `path_imglist` replaces the labels, by each record's id.
    The batches depend on `seed` and `seed_aug`, and not on the number of threads.
    """

    def __init__(
        self,
        *,
        path_imgrec: FilePath,
        data_shape: Any,
        batch_size: int,
        path_imgidx: FilePath | None = None,
        path_imglist: FilePath | None = None,
        label_width: int = 1,
        shuffle: bool = False,
        seed: int = 0,
        seed_aug: int | None = None,
        round_batch: bool = True,
        num_parts: int = 1,
        part_index: int = 0,
        preprocess_threads: int = 4,
        prefetch_buffer: int = 4,
        dtype: Any = None,
        data_name: str = "data",
        label_name: str = "softmax_label",
        **kwargs: Any,
    ) -> None:
        with blame("ImageRecordIter"):
            require("PIL.Image", "image")
            shape, dtype = image_shape(data_shape), as_dtype(dtype)
            check_choice("dtype", dtype.name, ("float16", "float32", "float64", "uint8"))
            augmentation = Augmentation.take_from(kwargs, shape, dtype)
            refuse_others(kwargs, _HARMLESS, _NEUTRAL)
            width, seed = count("label_width", label_width), parsed("seed", seed, int)
            self._seed = (seed if seed_aug is None else parsed("seed_aug", seed_aug, int)) % 2**64
            threads = count("preprocess_threads", preprocess_threads)
            self._ahead = max(threads, count("prefetch_buffer", prefetch_buffer, 0))
            file = RecordFile(path_imgrec)
            offsets = sorted(
                dict(read_index(path_imgidx)).values() if path_imgidx else file.offsets()
            )
            with blame(file.name):
                examples = part_of(len(offsets), num_parts, part_index)
            order_seed = seed if parsed("shuffle", shuffle, bool) else None
            round_batch = parsed("round_batch", round_batch, bool)
            self._rounds = Rounds(examples, batch_size, round_batch, order_seed)
            rows = read_image_list(path_imglist) if path_imglist else ()
            listed = {key: (label, name) for key, label, name in rows} or None
            with blame(str(path_imglist)):
                labels = label_dtype((label for label, _ in (listed or {}).values()), width)
        super().__init__(self._rounds.batch_size)
        self._describe(data_name, shape, dtype, label_name, label_axes((width,)), labels)
        self._loader = _Loader(
            file, np.array(offsets), listed, shape, dtype, width, labels, augmentation
        )
        self._background = Background(threads)
        self._plan: deque[Selection] = deque()
        self._epoch = 0
        self.reset()

    def reset(self) -> None:
        self._background.clear()
        self._plan = deque(self._rounds.next_epoch(finished=not self._plan))
        self._epoch += 1

    def _next_batch(self) -> DataBatch | None:
        if not self._plan:
            return None
        while len(self._background) < min(self._ahead + 1, len(self._plan)):
            examples, _ = self._plan[len(self._background)]
            later = len(self._plan) - len(self._background)
            seeds = (self._seed, self._epoch, later, int(examples[0]))
            self._background.submit(self._loader.load, examples, seeds)
        examples, pad = self._plan.popleft()
        data, labels, ids = self._background.take()
        return self._batch(data, labels, pad, ids)


class _Loader(NamedTuple):
    """All that the threads need, apart from the iterator so that they do not keep it alive."""

    file: RecordFile
    offsets: Array
    listed: dict[int, tuple[Array, str]] | None
    shape: Shape
    dtype: Any
    label_width: int
    label_dtype: Any
    augmentation: Augmentation

    def load(self, examples: Array, seeds: tuple[int, ...]) -> tuple[Array, Array, Array]:
        rng, rows = np.random.default_rng(seeds), len(examples)
        data = np.empty((rows, *self.shape), np.uint8 if self.dtype == np.uint8 else np.float32)
        labels, ids = (
            np.empty((rows, self.label_width), self.label_dtype),
            np.empty(rows, np.uint64),
        )
        for row, offset in enumerate(self.offsets[examples].tolist()):
            record, _ = self.file.read(offset)
            with blame(f"{self.file.name}: the record at byte {offset}"):
                header, payload = unpack(record)
                labels[row], ids[row] = self._label(header), header.id
                # MXNet turns a JPEG upright here, but no other kind of image.
                pixels = decode(payload, self.shape[0] // 3, payload.startswith(b"\xff\xd8"))
                self.augmentation.apply(pixels, data[row], rng)
        labels = labels.reshape(rows, *label_axes((self.label_width,)))
        return data.astype(self.dtype, copy=False), labels, ids

    def _label(self, header: Any) -> Any:
        label = header.label
        if self.listed is not None:
            if header.id not in self.listed:
                raise BadValue(f"its id, {header.id}, is not in path_imglist")
            label = self.listed[header.id][0]
        check_label(label, self.label_width)
        return label
