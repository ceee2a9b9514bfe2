"""`mx.gluon.data.vision.datasets`: uint8 images of height, width and channels, with labels.

A sample is `(image, label)`, or `transform(image, label)` if the dataset was given one.
"""

from __future__ import annotations

import gzip
import os
import warnings
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from addback.core.errors import blame
from addback.core.files import FilePath
from addback.core.missing import explain_missing
from addback.core.types import Array
from addback.gluon.data.dataset import Dataset, RecordFileDataset, _DownloadedDataset
from addback.gluon.data.published import File, Folder
from addback.image.functions import imdecode, imread
from addback.ndarray.creation import array
from addback.ndarray.kinds import in_mode
from addback.recordio import unpack

__all__ = [
    "CIFAR10",
    "CIFAR100",
    "MNIST",
    "FashionMNIST",
    "ImageFolderDataset",
    "ImageRecordDataset",
]

Transform = Callable[[Any, Any], Any] | None


def _sample(transform: Transform, image: Any, label: Any) -> Any:
    return (image, label) if transform is None else transform(image, label)


class _Published(_DownloadedDataset):
    """Held in memory. `root` is by default a folder in `datasets/` of `mx.base.data_dir()`."""

    _name: ClassVar[str]

    def __init__(
        self, root: FilePath | None = None, train: bool = True, transform: Transform = None
    ) -> None:
        self._train = train
        super().__init__(Folder(self._name, root).path, transform)

    def _get_data(self) -> None:
        images, labels = self._read(Folder(self._name, self._root))
        self._data, self._label = in_mode(array(images, dtype=np.uint8)), labels.astype(np.int32)

    def _read(self, folder: Folder) -> tuple[Array, Array]:
        raise NotImplementedError


class MNIST(_Published):
    """Handwritten digits of 28 by 28 grey pixels: 60,000 to `train` on, or 10,000 to test."""

    _name = "mnist"
    _sha1s: ClassVar[dict[str, str]] = {
        "train-images-idx3": "6c95f4b05d2bf285e1bfb0e7960c31bd3b3f8a7d",
        "train-labels-idx1": "2a80914081dc54586dbdf242f9805a6b8d2a15fc",
        "t10k-images-idx3": "c3a25af1f52dad7f726cce8cacb138654b760d48",
        "t10k-labels-idx1": "763e7fa3757d93b0cdec073cef058b2004252c17",
    }

    def _read(self, folder: Folder) -> tuple[Array, Array]:
        def values(kind: str, header_bytes: int) -> Array:
            stem = f"{'train' if self._train else 't10k'}-{kind}"
            with gzip.open(folder.fetched(File(f"{stem}-ubyte.gz", self._sha1s[stem]))) as file:
                return np.frombuffer(file.read(), np.uint8, offset=header_bytes)

        return values("images-idx3", 16).reshape(-1, 28, 28, 1), values("labels-idx1", 8)


class FashionMNIST(MNIST):
    """Clothes of ten kinds, in the sizes and numbers of `MNIST`."""

    _name = "fashion-mnist"
    _sha1s: ClassVar[dict[str, str]] = {
        "train-images-idx3": "0cf37b0d40ed5169c6b3aba31069a9770ac9043d",
        "train-labels-idx1": "236021d52f1e40852b06a4c3008d8de8aef1e40b",
        "t10k-images-idx3": "626ed6a7c06dd17c0eec72fa3be1740f146a2863",
        "t10k-labels-idx1": "17f9ab60e7257a1620f4ad76bbbaf857c3920701",
    }


class CIFAR10(_Published):
    """Photos of 32 by 32 RGB pixels in ten classes: 50,000 to `train` on, or 10,000 to test."""

    _name = "cifar10"
    _archive = File("cifar-10-binary.tar.gz", "fab780a1e191a7eda0f345501ccd62d20f7ed891")
    _train_files: tuple[File, ...] = (
        File("data_batch_1.bin", "aadd24acce27caa71bf4b10992e9e7b2d74c2540"),
        File("data_batch_2.bin", "c0ba65cce70568cd57b4e03e9ac8d2a5367c1795"),
        File("data_batch_3.bin", "1dd00a74ab1d17a6e7d73e185b69dbf31242f295"),
        File("data_batch_4.bin", "aab85764eb3584312d3c7f65fd2fd016e36a258e"),
        File("data_batch_5.bin", "26e2849e66a845b7f1e4614ae70f4889ae604628"),
    )
    _test_file = File("test_batch.bin", "67eb016db431130d61cd03c7ad570b013799c88c")
    # A row of a file has one byte for each kind of label, and then the planes of the image.
    _label_kinds, _label_column = 1, 0

    def _read(self, folder: Folder) -> tuple[Array, Array]:
        files = self._train_files if self._train else [self._test_file]
        parts = [np.fromfile(path, np.uint8) for path in folder.unpacked(self._archive, files)]
        rows = np.concatenate(parts).reshape(-1, self._label_kinds + 3 * 32 * 32)
        planes = rows[:, self._label_kinds :].reshape(-1, 3, 32, 32)
        return np.moveaxis(planes, 1, -1), rows[:, self._label_column]


class CIFAR100(CIFAR10):
    """Photos like those of `CIFAR10` in 20 classes, or in 100 with `fine_label`."""

    _name = "cifar100"
    _archive = File("cifar-100-binary.tar.gz", "a0bb982c76b83111308126cc779a992fa506b90b")
    _train_files = (File("train.bin", "e207cd2e05b73b1393c74c7f5e7bea451d63e08e"),)
    _test_file = File("test.bin", "8fb6623e830365ff53cf14adec797474f5478006")
    _label_kinds = 2

    def __init__(
        self,
        root: FilePath | None = None,
        fine_label: bool = False,
        train: bool = True,
        transform: Transform = None,
    ) -> None:
        self._label_column = 1 if fine_label else 0
        super().__init__(root, train, transform)


class ImageRecordDataset(RecordFileDataset):
    """The images of a `.rec` file with its `.idx`: in RGB, or grey with `flag=0`."""

    def __init__(self, filename: FilePath, flag: int = 1, transform: Transform = None) -> None:
        super().__init__(filename)
        self._flag, self._transform = flag, transform

    def __getitem__(self, idx: Any) -> Any:
        record = super().__getitem__(idx)
        with blame(f"{self.filename}, record {idx}"):
            header, content = unpack(record)
            image = imdecode(content, self._flag)
        return _sample(self._transform, image, header.label)


class ImageFolderDataset(Dataset):
    """JPEG and PNG files, in a folder for each class: in RGB, or grey with `flag=0`.

    `synsets` has the folders' names in sorted order, which gives the labels, and `items` has each
    image's path and label.
    """

    def __init__(self, root: FilePath, flag: int = 1, transform: Transform = None) -> None:
        self._root = os.path.expanduser(os.fsdecode(root))
        self._flag, self._transform, self._exts = flag, transform, [".jpg", ".jpeg", ".png"]
        self._list_images(self._root)

    def __getitem__(self, idx: Any) -> Any:
        path, label = self.items[idx]
        return _sample(self._transform, imread(path, self._flag), label)

    def __len__(self) -> int:
        return len(self.items)

    def _list_images(self, root: str) -> None:
        names = sorted(os.listdir(root))
        self.synsets = [name for name in names if os.path.isdir(os.path.join(root, name))]
        ignored = [os.path.join(root, name) for name in sorted({*names} - {*self.synsets})]
        self.items: list[tuple[str, int]] = []
        for label, synset in enumerate(self.synsets):
            for name in sorted(os.listdir(os.path.join(root, synset))):
                path = os.path.join(root, synset, name)
                # macOS keeps a file's metadata in one whose name starts with "._".
                if name.lower().endswith(tuple(self._exts)) and not name.startswith("._"):
                    self.items.append((path, label))
                else:
                    ignored.append(path)
        if ignored:
            warnings.warn(
                f"Ignoring {len(ignored)} files that are not images ({', '.join(self._exts)}) in a "
                f"class's folder, such as {ignored[0]}",
                stacklevel=3,
            )


explain_missing(globals())
