"""The files that `addback predict` and `addback quantize` read: `.npy` arrays and images."""

from __future__ import annotations

import argparse
import math
import os
from collections.abc import Sequence
from tokenize import TokenError

import numpy as np

from addback.cli.arguments import sizes
from addback.cli.checkpoint import Checkpoint
from addback.core.errors import MXNetError, blame
from addback.core.files import reading
from addback.core.types import Array, DType
from addback.executor.nodes.propagation import listing
from addback.image import imread, imresize

Files = Sequence[tuple[str, str]]  # the name of each one's input, or "", and its path
Batch = dict[str, str]  # the file for each input


def add_image_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "images",
        "An image becomes (pixels - mean) * scale, of shape (1, channels, height, width), with "
        "pixels from 0 to 255. --mean and --scale take one number, or one for each channel in the "
        "order of --channels.",
    )
    group.add_argument(
        "--size", metavar="H[,W]", type=_size, help="resize bilinearly (default: keep the size)"
    )
    group.add_argument("--channels", choices=("rgb", "bgr", "gray"), help="default: rgb")
    group.add_argument("--mean", metavar="M[,M,M]", type=_numbers, help="default: 0")
    group.add_argument("--scale", metavar="S[,S,S]", type=_numbers, help="default: 1")


def named_files(texts: Sequence[str]) -> Files:
    """Arguments of the forms FILE and NAME=FILE."""
    parts = ((text, *text.partition("=")) for text in texts)
    return [
        (name, path) if equals and not os.path.exists(text) else ("", text)
        for text, name, equals, path in parts
    ]


def check_image_options(files: Files, options: argparse.Namespace) -> None:
    if not any(is_image(path) for _, path in files):
        for option in ("size", "channels", "mean", "scale"):
            if getattr(options, option) is not None:
                raise MXNetError(f"--{option} applies to images, but every input is a .npy file")


def as_batches(files: Files, checkpoint: Checkpoint) -> list[Batch]:
    unnamed = [name for name in checkpoint.inputs if name not in dict(files)]
    paths: dict[str, list[str]] = {}
    for name, path in files:
        if not name and len(unnamed) != 1:
            inputs = listing(checkpoint.inputs)
            raise MXNetError(f"write NAME={path}, where NAME is one of the inputs: {inputs}")
        paths.setdefault(name or unnamed[0], []).append(path)
    checkpoint.check_given(paths, "as NAME=FILE")
    if len({len(group) for group in paths.values()}) > 1:
        counts = ", ".join(f"{len(group)} for {name!r}" for name, group in paths.items())
        raise MXNetError(f"every input needs the same number of files, got {counts}")
    return [dict(zip(paths, batch)) for batch in zip(*paths.values())]


def is_image(path: str) -> bool:
    return not path.lower().endswith(".npy")


def read_input(path: str, dtype: DType, options: argparse.Namespace) -> Array:
    """A file's values, in the dtype that the graph takes."""
    values = _read_image(path, options) if is_image(path) else _read_array(path)
    with blame(path), np.errstate(invalid="ignore", over="ignore"):
        converted = values.astype(dtype)
        if values.dtype.kind == dtype.kind == "f":
            is_kept = np.array_equal(np.isinf(converted), np.isinf(values))
        else:  # a rounded index would select another row
            is_kept = np.array_equal(converted, values)
            is_kept &= np.array_equal(converted.astype(values.dtype), values)  # beyond 2**53 too
        if not is_kept:
            raise MXNetError(f"the graph takes {dtype}, which cannot hold these values")
    return converted


def _read_array(path: str) -> Array:
    with reading(path) as file:
        try:
            values: Array = np.lib.format.read_array(file, allow_pickle=False)
        except (ValueError, OverflowError, SyntaxError, TokenError) as error:
            raise MXNetError(f"not a .npy file of numbers: {error}") from None
        if values.dtype.kind not in "biuf":
            raise MXNetError(f"holds {values.dtype}, expected real numbers")
        if not values.size or not values.ndim:
            raise MXNetError(f"has shape {values.shape}, expected a batch of one or more samples")
    return values


def _read_image(path: str, options: argparse.Namespace) -> Array:
    image = imread(path, flag=int(options.channels != "gray"), to_rgb=options.channels != "bgr")
    if options.size:
        image = imresize(image, options.size[-1], options.size[0], interp=1)
    pixels = image.asnumpy()
    mean, scale = options.mean or [0.0], options.scale or [1.0]
    for name, numbers in (("mean", mean), ("scale", scale)):
        if len(numbers) not in (1, pixels.shape[2]):
            raise MXNetError(f"--{name} has {len(numbers)} numbers for {pixels.shape[2]} channels")
    values: Array = ((pixels - np.array(mean)) * scale).transpose(2, 0, 1)[None]
    return values


def _size(text: str) -> tuple[int, ...]:
    if len(size := sizes(text)) > 2:
        raise argparse.ArgumentTypeError(f"{text!r} is neither H nor H,W")
    return size


def _numbers(text: str) -> list[float]:
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise argparse.ArgumentTypeError(f"{text!r} is not numbers with commas between")
    return numbers
