"""Fetching test data. A file that is already there is used as it is."""

from __future__ import annotations

import bz2
import gzip
import os
import shutil
import zipfile
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from addback import io
from addback._support import download as transfer
from addback.core.errors import MXNetError
from addback.core.files import atomic_write
from addback.core.types import Array, Shape

# Where MXNet kept its data sets.
DATA_URL = "http://data.mxnet.io"


def download(
    url: str,
    fname: str | None = None,
    dirname: str | None = None,
    overwrite: bool = False,
    retries: int = 5,
) -> str:
    """Fetch `url` as `dirname/fname`, by default under its own name, and return that path."""
    path = os.path.join(dirname or "", fname or os.path.basename(urlsplit(url).path))
    if overwrite or not os.path.exists(path):
        transfer.download(url, path, attempts=retries)
    return path


def download_model(
    model_name: str, dst_dir: str = "./", meta_info: Mapping[str, Mapping[str, str]] | None = None
) -> tuple[str, int]:
    """Fetch the "symbol" and "params" of `meta_info[model_name]`. Returns prefix and epoch."""
    if model_name not in (meta_info or {}) or meta_info is None:
        raise MXNetError(f"meta_info must give the symbol and params URLs of {model_name!r}")
    prefix = os.path.join(dst_dir, model_name)
    download(meta_info[model_name]["symbol"], f"{prefix}-symbol.json")
    download(meta_info[model_name]["params"], f"{prefix}-0000.params")
    return prefix, 0


def get_zip_data(data_dir: str, url: str, data_origin_name: str) -> None:
    """Fetch a zip file under that name, and unpack it into `data_dir`."""
    with zipfile.ZipFile(download(url, data_origin_name, data_dir)) as archive:
        archive.extractall(data_dir)


def get_bz2_data(data_dir: str, data_name: str, url: str, data_origin_name: str) -> None:
    """Fetch a bzip2 file, and unpack it as `data_dir/data_name`."""
    path = os.path.join(data_dir, data_name)
    if not os.path.exists(path):
        packed = download(url, data_origin_name, data_dir)
        with bz2.open(packed) as source, atomic_write(path) as file:
            shutil.copyfileobj(source, file)
        os.remove(packed)


def get_mnist() -> dict[str, Array]:
    """MNIST as "train_data", "train_label", "test_data" and "test_label", with pixels in [0, 1]."""

    def content(name: str, header_bytes: int) -> Array:
        with gzip.open(download(f"{DATA_URL}/data/mnist/{name}-ubyte.gz")) as file:
            return np.frombuffer(file.read(), np.uint8, offset=header_bytes)

    found = {}
    for part, stem in ("train", "train"), ("test", "t10k"):
        images = content(f"{stem}-images-idx3", 16).reshape(-1, 1, 28, 28)
        found[f"{part}_data"] = images.astype(np.float32) / 255
        found[f"{part}_label"] = content(f"{stem}-labels-idx1", 8).astype(np.int8)
    return found


def get_mnist_ubyte() -> None:
    """Put MNIST's four unpacked files into `data`."""
    names = [f"{a}-{b}-ubyte" for a in ("train", "t10k") for b in ("images-idx3", "labels-idx1")]
    _unpack_unless_there("mnist.zip", names)


def get_cifar10() -> None:
    """Put CIFAR-10's record files into `data/cifar`."""
    _unpack_unless_there("cifar10.zip", ["cifar/train.rec", "cifar/test.rec"])


def get_mnist_iterator(
    batch_size: int, input_shape: Shape, num_parts: int = 1, part_index: int = 0
) -> tuple[Any, ...]:
    """Iterators over MNIST for training and for validation."""
    get_mnist_ubyte()
    return tuple(
        io.MNISTIter(
            image=f"data/{stem}-images-idx3-ubyte",
            label=f"data/{stem}-labels-idx1-ubyte",
            batch_size=batch_size,
            flat=len(input_shape) != 3,
            num_parts=num_parts,
            part_index=part_index,
        )
        for stem in ("train", "t10k")
    )


def _unpack_unless_there(archive: str, names: list[str]) -> None:
    if not all(os.path.exists(os.path.join("data", name)) for name in names):
        get_zip_data("data", f"{DATA_URL}/mxnet/data/{archive}", archive)
