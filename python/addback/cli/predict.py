"""`addback predict`."""

from __future__ import annotations

import argparse
import zipfile
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from addback._support.printing import printable
from addback.cli import arguments
from addback.cli.checkpoint import Checkpoint, graph_file, load_parameters
from addback.cli.inputs import (
    add_image_options,
    as_batches,
    check_image_options,
    named_files,
    read_input,
)
from addback.core.errors import MXNetError, blame
from addback.core.files import atomic_write
from addback.core.types import Array
from addback.executor.symbol.creation import load

DESCRIPTION = """Run a checkpoint on .npy files or images, and save its outputs.
Each file is one batch. The result has an array for each output, under its name, in which the
batches are joined along axis 0."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_checkpoint(parser)
    parser.add_argument(
        "inputs",
        metavar="INPUT",
        nargs="+",
        help="a .npy file or an image; NAME=FILE if the graph has several inputs",
    )
    parser.add_argument("--out", metavar="FILE.npz", required=True, help="where to save")
    parser.add_argument(
        "--separate", action="store_true", help="keep the batches apart, as 0/OUTPUT, 1/OUTPUT, ..."
    )
    add_image_options(parser)


def execute(options: argparse.Namespace) -> int:
    if not options.out.endswith(".npz"):  # so that a slip cannot replace an input
        raise MXNetError(f"--out is {options.out!r}, expected a name that ends in .npz")
    prefix, epoch = arguments.prefix_and_epoch(options)
    symbol = load(graph_file(prefix))
    files = named_files(options.inputs)
    check_image_options(files, options)
    checkpoint = Checkpoint(symbol, load_parameters(prefix, epoch)[1], {n for n, _ in files if n})
    checkpoint.check_complete()
    batches = as_batches(files, checkpoint)
    names = _distinct(symbol.list_outputs())
    results = list(_results(checkpoint, batches, options))
    if options.separate:
        arrays = {f"{i}/{name}": y for i, ys in enumerate(results) for name, y in zip(names, ys)}
    else:
        arrays = {name: _joined(name, parts) for name, parts in zip(names, zip(*results))}
    # Not np.savez, which takes the names as keywords beside its own.
    with atomic_write(options.out) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    for name, array in arrays.items():
        print(f"{printable(name)}: {array.shape} {array.dtype}")
    return 0


def _results(
    checkpoint: Checkpoint, batches: Sequence[Mapping[str, str]], options: argparse.Namespace
) -> Iterator[list[Array]]:
    dtypes, bound_shapes = checkpoint.dtypes(), None
    for batch in batches:
        values = {name: read_input(path, dtypes[name], options) for name, path in batch.items()}
        shapes = {name: array.shape for name, array in values.items()}
        with blame(", ".join(batch.values())):
            if shapes != bound_shapes:
                executor, bound_shapes = checkpoint.bind(shapes), shapes
            executor.arg_dict.update(values)
            outputs = [output.asnumpy() for output in executor.forward()]
        yield outputs


def _distinct(names: Sequence[str]) -> list[str]:
    return [name if names.count(name) == 1 else f"{name}#{i}" for i, name in enumerate(names)]


def _joined(name: str, parts: Sequence[Array]) -> Array:
    if odd := [part.shape for part in parts if part.shape[1:] != parts[0].shape[1:]]:
        raise MXNetError(
            f"output {name!r} has the shapes {parts[0].shape} and {odd[0]}, which cannot be "
            "joined; pass --separate, or --size for images"
        )
    return np.concatenate(parts)
