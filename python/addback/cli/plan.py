"""`addback plan`."""

from __future__ import annotations

import argparse

from addback.cli import arguments
from addback.cli.checkpoint import Checkpoint, graph_file, load_parameters
from addback.cli.drawing import draw
from addback.core.errors import MXNetError
from addback.core.files import atomic_write
from addback.executor.nodes.inference import is_known
from addback.executor.nodes.propagation import listing
from addback.executor.symbol.creation import load
from addback.model import latest_epoch

DESCRIPTION = """Print the steps that a graph runs as, with their libraries and write requests.
The parameter file is optional: without it, the parameters are zeros."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_checkpoint(parser)
    arguments.add_shapes(parser)
    parser.add_argument(
        "--grad-req",
        choices=("null", "write", "add"),
        default="null",
        help="plan training, with this request for the parameters' gradients (default: inference)",
    )
    parser.add_argument("--profile", action="store_true", help="also time each step")
    parser.add_argument("--svg", metavar="FILE", help="draw the steps, coloured by library")


def execute(options: argparse.Namespace) -> int:
    shapes = arguments.shapes_by_name(options.shape)
    prefix, epoch = arguments.prefix_and_epoch(options)
    symbol = load(graph_file(prefix))
    epoch = latest_epoch(prefix) if epoch is None else epoch
    stored = {} if epoch is None else load_parameters(prefix, epoch)[1]
    checkpoint = Checkpoint(symbol, stored, shapes)
    known = checkpoint.expected_shapes(shapes)
    if unknown := [name for name in checkpoint.inputs if not is_known(known.get(name))]:
        raise MXNetError(f"give the shape of {listing(unknown)} with --shape NAME=SIZES")
    executor = checkpoint.bind(shapes, options.grad_req)
    plan = executor.plan()
    profile = executor.profile() if options.profile else None
    if options.svg is not None:
        with atomic_write(options.svg) as file:
            file.write(draw(plan, profile))
    print(plan if profile is None else f"{plan}\n\n{profile}")
    return 0
