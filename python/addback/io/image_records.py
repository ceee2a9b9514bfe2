"""`ImageRecordIter`: batches of images from a record file, decoded by background threads."""

from __future__ import annotations

import os
import warnings
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from addback._formats.records import RecordFile
from addback._formats.text_files import read_image_list, read_index
from addback._support.imaging.codec import JPEG_START, decode, to_rgb_in_place
from addback._support.imaging.opencv import opencv
from addback.core.errors import BadValue, blame, check_choice
from addback.core.files import FilePath
from addback.core.types import Array, DType, Shape, as_dtype
from addback.io.arguments import (
    check_label,
    count,
    image_shape,
    label_axes,
    label_dtype,
    labels_by_key,
    parsed,
    part_of,
    take_fields,
)
from addback.io.augmentation import Augmentation
from addback.io.background import Background
from addback.io.epochs import Rounds, Selection
from addback.io.normalization import Normalization
from addback.io.protocol import DataBatch, FileIter
from addback.ndarray.creation import from_numpy
from addback.ndarray.params.files import load, save
from addback.recordio import unpack

# The chunk arguments only approximate the full shuffle that `shuffle` gives here.
_HARMLESS = {"verbose", "ctx", "device_id", "shuffle_chunk_size", "shuffle_chunk_seed"}
_DTYPES = ("float16", "float32", "float64", "uint8", "int8")
_COLOUR_FLAGS = {1: 0, 3: 1, 4: -1}


class Source:
    """The records of a file, and their labels."""

    def __init__(
        self, records: FilePath, index: FilePath | None, listing: FilePath | None, label_width: int
    ) -> None:
        self.file = RecordFile(records)
        offsets = (at for _, at in read_index(index)) if index else self.file.offsets()
        self.offsets = np.array(sorted(offsets))
        self.listed = (
            labels_by_key(listing, read_image_list(listing, label_width)) if listing else None
        )

    def name(self, offset: int) -> str:
        return f"{self.file.name}: the record at byte {offset}"

    def read(self, offset: int) -> tuple[int, Any, bytes]:
        """A record's id, label and encoded image."""
        record, _ = self.file.read(offset)
        with blame(self.name(offset)):
            header, payload = unpack(record)
            if self.listed is None:
                return header.id, header.label, payload
            if header.id not in self.listed:
                raise BadValue(f"its id, {header.id}, is not in path_imglist")
            return header.id, self.listed[header.id], payload


class Recipe(NamedTuple):
    """How an iterator turns a decoded image and its label into an example."""

    prepare: Callable[[Array, Any, np.random.Generator], tuple[Array, Any]]
    normalization: Normalization
    label_width: int
    label_dtype: DType


class RecordIter(FileIter):
    """The reading, threads and mean image that the iterators of image records share."""

    def __init__(
        self,
        *,
        path_imgrec: FilePath,
        data_shape: Any,
        batch_size: int,
        path_imgidx: FilePath | None = None,
        path_imglist: FilePath | None = None,
        mean_img: FilePath | None = None,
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
        with blame(type(self).__name__):
            opencv()
            shape, dtype = image_shape(data_shape, tuple(_COLOUR_FLAGS)), as_dtype(dtype)
            check_choice("dtype", dtype.name, _DTYPES)
            seed, seed_aug = parsed("seed", seed, int), parsed("seed_aug", seed_aug, int | None)
            self._seed = (seed if seed_aug is None else seed_aug) % 2**64
            threads = count("preprocess_threads", preprocess_threads)
            self._ahead = max(threads, count("prefetch_buffer", prefetch_buffer, 0))
            width = parsed("label_width", kwargs.get("label_width", 1), int)
            source = Source(path_imgrec, path_imgidx, path_imglist, width)
            with blame(source.file.name):
                examples = part_of(len(source.offsets), num_parts, part_index)
            order_seed = seed if parsed("shuffle", shuffle, bool) else None
            round_batch = parsed("round_batch", round_batch, bool)
            self._rounds = Rounds(examples, batch_size, round_batch, order_seed)
            recipe = self._recipe(kwargs, source, shape)
            recipe.normalization.check()
            if unknown := sorted(kwargs.keys() - _HARMLESS):  # MXNet's own scripts have some
                warnings.warn(f"there is no argument {', '.join(unknown)}; ignored", stacklevel=2)
            self._loader = _Loader(source, recipe, shape, dtype)
            self._background = Background(threads)
            if mean_img and dtype != np.uint8:
                self._loader = self._loader._replace(mean_image=self._mean_image(mean_img))
        super().__init__(self._rounds.batch_size)
        labels = label_axes((recipe.label_width,))
        self._describe(data_name, shape, dtype, label_name, labels, recipe.label_dtype)
        self._plan: deque[Selection] = deque()
        self._epoch = 0
        self.reset()

    def reset(self) -> None:
        self._background.clear()
        self._plan = deque(self._rounds.next_epoch(finished=not self._plan))
        self._epoch += 1

    def _recipe(self, arguments: dict[str, Any], source: Source, shape: Shape) -> Recipe:
        """Remove the subclass's own arguments from `arguments`, and check them."""
        raise NotImplementedError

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

    def _mean_image(self, path: FilePath) -> Array:
        """The array in the file, which is first computed and saved if there is none."""
        if not os.path.exists(path):
            save(path, {"mean_img": from_numpy(self._computed_mean())})
        saved = load(path)
        arrays = list(saved.values() if isinstance(saved, dict) else saved)
        if (shapes := [array.shape for array in arrays]) != [self._loader.shape]:
            raise BadValue(
                f"{path!s} holds arrays of shapes {shapes}, expected one of data_shape "
                f"{self._loader.shape}; delete it to have the mean image computed again"
            )
        return np.asarray(arrays[0].asnumpy(), np.float32)

    def _computed_mean(self) -> Array:
        """Over all parts of the file, so that every worker arrives at the same."""
        recipe = self._loader.recipe._replace(normalization=Normalization())
        loader = self._loader._replace(recipe=recipe, dtype=np.dtype(np.uint8))
        examples, rows = np.arange(len(loader.source.offsets)), self._rounds.batch_size
        total = np.zeros(loader.shape, np.float64)
        for start in range(0, len(examples), rows):
            self._background.submit(loader.load, examples[start : start + rows], (0, start))
            while len(self._background) > (self._ahead if start + rows < len(examples) else 0):
                total += self._background.take()[0].sum(0)
        return (total / len(examples)).astype(np.float32)


class ImageRecordIter(RecordIter):
    """Batches of grey, RGB or RGBA images of `data_shape`, from the records of `pack_img`.

    Each image is resized (`resize`), warped (`max_rotate_angle`, `max_shear_ratio`,
    `max_random_scale`, `max_aspect_ratio`), padded (`pad`), cropped (in the centre, or by
    `rand_crop`, `random_resized_crop` or `max_crop_size`), jittered (`brightness`, `contrast`,
    `saturation`, `random_h`, `pca_noise`), mirrored (`mirror`, `rand_mirror`) and normalized
    (`mean_img` or `mean_r`, `std_r`, `scale`). `path_imglist` replaces the labels, by each record's
    id. The batches depend on `seed` and `seed_aug`, and not on the number of threads.
    """

    def _recipe(self, arguments: dict[str, Any], source: Source, shape: Shape) -> Recipe:
        augmentation = take_fields(Augmentation, arguments)
        augmentation.check(shape[0])
        check_choice("aug_seq", arguments.pop("aug_seq", "aug_default"), ["aug_default"])
        width = count("label_width", arguments.pop("label_width", 1))
        with blame("path_imglist"):
            labels = label_dtype((source.listed or {}).values(), width)
        prepare = partial(_prepare, augmentation, shape, width)
        return Recipe(prepare, take_fields(Normalization, arguments), width, labels)


class ImageRecordUInt8Iter(ImageRecordIter):
    """`ImageRecordIter` with `dtype="uint8"`: the pixels, without normalization."""

    def __init__(self, **kwargs: Any) -> None:
        kwargs["dtype"] = "uint8"
        super().__init__(**kwargs)


class ImageRecordInt8Iter(ImageRecordIter):
    """`ImageRecordIter` with `dtype="int8"`: the pixels less the rounded mean, clipped."""

    def __init__(self, **kwargs: Any) -> None:
        kwargs["dtype"] = "int8"
        super().__init__(**kwargs)


def _prepare(
    augmentation: Augmentation,
    shape: Shape,
    label_width: int,
    pixels: Array,
    label: Any,
    rng: np.random.Generator,
) -> tuple[Array, Any]:
    check_label(label, label_width)
    return augmentation.apply(pixels, shape[2], shape[1], rng), label


class _Loader(NamedTuple):
    """All that the threads need, apart from the iterator so that they do not keep it alive."""

    source: Source
    recipe: Recipe
    shape: Shape
    dtype: DType
    mean_image: Array | None = None

    def load(self, examples: Array, seeds: tuple[int, ...]) -> tuple[Array, Array, Array]:
        rng, rows, recipe = np.random.default_rng(seeds), len(examples), self.recipe
        data = np.empty((rows, *self.shape), np.float32 if self.dtype.kind == "f" else self.dtype)
        labels = np.empty((rows, recipe.label_width), recipe.label_dtype)
        ids = np.empty(rows, np.uint64)
        for row, offset in enumerate(self.source.offsets[examples].tolist()):
            ids[row], label, payload = self.source.read(offset)
            with blame(self.source.name(offset)):
                pixels, labels[row] = recipe.prepare(self._decoded(payload), label, rng)
            if pixels.shape[:2] != self.shape[1:]:
                data[row] = 0
            corner = np.s_[:, : pixels.shape[0], : pixels.shape[1]]
            mean = None if self.mean_image is None else self.mean_image[corner]
            recipe.normalization.write(pixels, mean, data[row][corner], rng)
        labels = labels.reshape(rows, *label_axes((recipe.label_width,)))
        return data.astype(self.dtype, copy=False), labels, ids

    def _decoded(self, payload: bytes) -> Array:
        channels = self.shape[0]
        # MXNet turns a JPEG upright here, but no other kind of image.
        pixels = decode(payload, _COLOUR_FLAGS[channels], payload.startswith(JPEG_START))
        if pixels.shape[2] != channels or pixels.dtype != np.uint8:
            raise BadValue(
                f"it has {pixels.shape[2]} channels of {pixels.dtype}, expected {channels} of uint8"
            )
        return to_rgb_in_place(pixels)
