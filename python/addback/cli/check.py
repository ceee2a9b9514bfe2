"""`addback check`."""

from __future__ import annotations

import argparse
from collections.abc import Mapping

from addback._support.printing import printable
from addback.cli import arguments
from addback.cli.checkpoint import Checkpoint, graph_file, load_parameters
from addback.cli.survey import survey
from addback.cli.verification import first_parting
from addback.core.errors import MXNetError
from addback.core.types import Shape
from addback.executor.nodes.propagation import listing
from addback.ops.operator import UNKNOWN

DESCRIPTION = """Say whether a checkpoint will run, and list all that it lacks.
With --shape, it is also run once, on zeros. The exit status is 1 if it will not run, or
if --verify fails."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_checkpoint(parser)
    arguments.add_shapes(parser)
    parser.add_argument(
        "--verify",
        action="store_true",
        help="run the fast path and the NumPy reference on random inputs, and name the first node "
        "where they part; needs --shape",
    )


def execute(options: argparse.Namespace) -> int:
    shapes = arguments.shapes_by_name(options.shape)
    if options.verify and not shapes:
        raise MXNetError("--verify needs the shape of each input, as in --shape data=1,3,224,224")
    prefix, epoch = arguments.prefix_and_epoch(options)
    symbol, problems = survey(graph_file(prefix))
    is_whole = not problems
    try:
        epoch, stored = load_parameters(prefix, epoch)
    except MXNetError as error:
        return _refuse(prefix, [*problems, str(error)])
    checkpoint = Checkpoint(symbol, stored, shapes)
    _say(f"epoch {epoch}: {len(checkpoint.stored)} parameters")
    _say(f"inputs: {listing(checkpoint.inputs, len(checkpoint.inputs))}")
    if unused := sorted(stored.keys() - checkpoint.stored.keys()):
        _say(f"stored but not used: {listing(unused)}")
    problems += [f"missing parameter {name!r}" for name in checkpoint.missing]
    try:
        if shapes:
            checkpoint.check_given(shapes, "with --shape")
        if is_whole:
            problems += _misshapen(checkpoint, shapes)
            checkpoint.dtypes()
        if shapes and not problems:
            outputs = checkpoint.bind(shapes).forward()
            for name, output in zip(symbol.list_outputs(), outputs):
                _say(f"output {name!r}: {output.shape}")
    except MXNetError as error:
        problems.append(str(error))
    if problems:
        return _refuse(prefix, problems)
    proviso = "" if shapes else " on inputs of suitable shapes; --shape tries them"
    _say(f"{prefix} will run{proviso}")
    if not options.verify:
        return 0
    parting = first_parting(checkpoint, shapes)
    _say(parting or "the fast path agrees with the reference at every node")
    return 1 if parting else 0


def _misshapen(checkpoint: Checkpoint, inputs: Mapping[str, Shape]) -> list[str]:
    problems = []
    for name, want in checkpoint.expected_shapes(inputs).items():
        have = checkpoint.stored[name].shape if name in checkpoint.stored else want
        if len(have) != len(want) or any(b not in (a, UNKNOWN) for a, b in zip(have, want)):
            problems.append(f"parameter {name!r} has shape {have}, expected {want}")
    return problems


def _refuse(prefix: str, problems: list[str]) -> int:
    _say(f"{prefix} will not run:")
    for problem in problems:
        print(f"  {printable(problem)}")
    return 1


def _say(line: str) -> None:
    print(printable(line))
