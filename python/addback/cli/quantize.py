"""`addback quantize`."""

from __future__ import annotations

import argparse
import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from copy import copy

from addback._support.printing import printable
from addback.cli import arguments
from addback.cli.checkpoint import Checkpoint, graph_file, load_parameters
from addback.cli.comparison import Comparison
from addback.cli.inputs import (
    Batch,
    add_image_options,
    as_batches,
    check_image_options,
    named_files,
    read_input,
)
from addback.core.errors import MXNetError, blame
from addback.core.types import Array, Shape
from addback.executor.nodes.propagation import listing
from addback.executor.symbol.creation import load
from addback.module.checkpoints import params_file, save_checkpoint, saved_epochs
from addback.module.progress import Progress
from addback.ndarray.array import NDArray
from addback.ndarray.creation import array

DESCRIPTION = """Write a checkpoint in int8, and compare its size, speed and results with float32's.
The ranges of its values are taken from the calibration files, which should resemble real data."""

_ROWS = 8  # that run at a time, since calibration holds every layer's output for them


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_checkpoint(parser)
    parser.add_argument(
        "--calibration",
        metavar="FILE",
        nargs="+",
        action="extend",
        required=True,
        help=".npy files or images; NAME=FILE if the graph has several inputs",
    )
    parser.add_argument("--out", metavar="PREFIX", required=True, help="the checkpoint to write")
    parser.add_argument(
        "--mode",
        choices=("entropy", "naive", "none"),
        default="entropy",
        help="entropy (the default) clips rare large values, naive keeps the extremes, and none "
        "finds the ranges at run time",
    )
    parser.add_argument(
        "--exclude",
        metavar="LAYER",
        nargs="+",
        action="extend",
        default=[],
        help="layers that stay in float32",
    )
    parser.add_argument(
        "--test",
        metavar="FILE",
        nargs="+",
        action="extend",
        help="the files to compare on (default: those of --calibration)",
    )
    add_image_options(parser)


def execute(options: argparse.Namespace) -> int:
    # Here, so that other commands start sooner.
    from addback.contrib.quantization._options import Options, nodes_named
    from addback.contrib.quantization._quantizer import NOTHING_TO_QUANTIZE, Quantizer

    prefix, epoch = arguments.prefix_and_epoch(options)
    symbol = load(graph_file(prefix))
    epoch, stored = load_parameters(prefix, epoch)
    old, new = ([graph_file(x), params_file(x, epoch)] for x in (prefix, options.out))
    _check_destination(options.out, epoch, old, new)
    files, tests = named_files(options.calibration), named_files(options.test or [])
    check_image_options([*files, *tests], options)
    given = {name for name, _ in files if name}
    # A graph of its own, since a Checkpoint cuts off what only labels need.
    original = Checkpoint(copy(symbol), stored, given)
    original.check_complete()
    if strays := [name for name in options.exclude if not nodes_named(name, original.nodes)]:
        raise MXNetError(f"cannot exclude {listing(strays)}: no layer has such a name")
    calibration, compared = as_batches(files, original), as_batches(tests or files, original)

    source, first = next(_pieces(calibration[:1], original, options, "Reading"))
    shapes, is_calibrated = {name: x.shape for name, x in first.items()}, options.mode != "none"
    choices = Options(excluded_names=options.exclude, logger=logging.getLogger(__name__))
    with blame(source):  # a wrong shape is the file's fault
        _check_shapes(original, shapes)
    quantizer = Quantizer(symbol, stored, choices, is_calibrated, shapes)
    if not (layers := len(quantizer.selection.chains)):
        raise MXNetError(NOTHING_TO_QUANTIZE)
    if is_calibrated:
        for source, piece in _pieces(calibration, original, options, "Calibrating"):
            with blame(source):
                quantizer.observe(piece, options.mode)
    symbol, args, aux = quantizer.quantized(quantizer.observed_ranges())

    comparison = Comparison(original, Checkpoint(copy(symbol), args | aux, given))
    for source, piece in _pieces(compared, original, options, "Comparing"):
        with blame(source):
            comparison.add(piece)
    save_checkpoint(options.out, epoch, symbol, args, aux, remove_amp_cast=False)
    before, after = (sum(map(os.path.getsize, paths)) / 1e6 for paths in (old, new))
    print(printable(f"wrote {new[0]} and {new[1]}, with {layers} layers in int8"))
    print(f"size: {after:.3g} MB, against {before:.3g} MB in float32")
    for line in comparison.report("test data" if tests else "calibration data"):
        print(printable(line))
    return 0


def _check_destination(prefix: str, epoch: int, old: Sequence[str], new: Sequence[str]) -> None:
    for path in filter(os.path.exists, new):
        if any(os.path.samefile(path, source) for source in old):
            raise MXNetError(f"--out {prefix} would replace {path}; choose another prefix")
    folder, stem = os.path.split(prefix)
    if not stem:
        raise MXNetError(f"--out is {prefix!r}, expected a prefix such as {prefix}model-int8")
    if not os.path.isdir(folder or "."):
        raise MXNetError(f"--out {prefix}: there is no folder {folder}")
    # They would be left with a graph, and ranges, that are not theirs.
    if others := sorted(set(saved_epochs(prefix)) - {epoch}):
        raise MXNetError(
            f"--out {prefix} would replace the graph of {params_file(prefix, others[0])}; "
            "choose another prefix"
        )
    # Now, since calibration can take long.
    for path in folder or ".", *filter(os.path.exists, new):
        if not os.access(path, os.W_OK):
            raise MXNetError(f"--out {prefix}: {path} is read-only")


def _pieces(
    batches: Sequence[Batch], checkpoint: Checkpoint, options: argparse.Namespace, title: str
) -> Iterator[tuple[str, dict[str, NDArray]]]:
    """A few rows at a time, with the names of their files."""
    dtypes = checkpoint.dtypes()
    with closing(Progress(title, len(batches))) as progress:
        for batch in batches:
            values = {name: read_input(path, dtypes[name], options) for name, path in batch.items()}
            for rows in _row_ranges(values, checkpoint):
                piece = {name: array(x[rows], dtype=x.dtype) for name, x in values.items()}
                yield ", ".join(batch.values()), piece
            progress.advance()


def _check_shapes(checkpoint: Checkpoint, shapes: Mapping[str, Shape]) -> None:
    stored = {name: x.shape for name, x in checkpoint.stored.items()}
    checkpoint.expected_shapes({**stored, **shapes})


def _row_ranges(values: Mapping[str, Array], checkpoint: Checkpoint) -> list[slice]:
    """One of all rows, if the graph takes no other number of them."""
    count, *others = {len(x) for x in values.values()}
    if others or count <= _ROWS:
        return [slice(None)]
    try:
        for size in {_ROWS, count % _ROWS or _ROWS}:
            shapes = {name: (size, *x.shape[1:]) for name, x in values.items()}
            _check_shapes(checkpoint, shapes)
    except MXNetError:
        return [slice(None)]
    return [slice(first, first + _ROWS) for first in range(0, count, _ROWS)]
