"""`addback export`."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from importlib.util import find_spec

import numpy as np

from addback._support.printing import printable
from addback.cli import arguments
from addback.cli.checkpoint import Checkpoint, graph_file, load_parameters
from addback.cli.survey import survey
from addback.core.errors import MXNetError
from addback.core.extras import require
from addback.core.types import Shape
from addback.executor.nodes.propagation import listing

DESCRIPTION = """Write a checkpoint as an ONNX file.
If ONNX Runtime is installed, its outputs are compared with addback's, and the exit status is 1 if
they differ."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_checkpoint(parser)
    arguments.add_shapes(parser)
    parser.add_argument("--out", metavar="FILE", required=True, help="the file to write")
    sizes = parser.add_mutually_exclusive_group()
    sizes.add_argument(
        "--dynamic",
        metavar="NAME=AXIS",
        type=_named_axis,
        action="append",
        help="an axis that takes any size; repeat it for each (default: axis 0 of every input)",
    )
    sizes.add_argument("--static", action="store_true", help="fix every size")


def _named_axis(text: str) -> tuple[str, int]:
    name, _, axis = text.rpartition("=")
    if not name or not axis.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form data=0")
    return name, int(axis)


def execute(options: argparse.Namespace) -> int:
    from addback.onnx._convert import FixedSizes  # here, so that other commands start sooner
    from addback.onnx._export import export_model

    shapes = arguments.shapes_by_name(options.shape)
    prefix, epoch = arguments.prefix_and_epoch(options)
    symbol, problems = survey(graph_file(prefix))
    if problems:
        raise MXNetError("; ".join(problems))
    checkpoint = Checkpoint(symbol, load_parameters(prefix, epoch)[1], shapes)
    if checkpoint.missing:
        raise MXNetError(f"missing parameters: {listing(checkpoint.missing)}")
    checkpoint.check_given(shapes, "with --shape")
    shapes = {name: shapes[name] for name in checkpoint.inputs}
    dtypes = {name: dtype for name, dtype in checkpoint.dtypes().items() if name in shapes}
    free = [] if options.static else options.dynamic or [(name, 0) for name in shapes]
    for name, axis in free:
        if axis >= len(shapes.get(name, ())):
            raise MXNetError(f"--dynamic {name}={axis} is no axis of an input")
    patterns = {
        name: [None if (name, axis) in free else n for axis, n in enumerate(shape)]
        for name, shape in shapes.items()
    }
    given = symbol, checkpoint.stored, shapes, dtypes, options.out
    try:
        export_model(*given, dynamic=True, dynamic_input_shapes=patterns)
    except FixedSizes as reason:
        if options.dynamic:
            raise
        export_model(*given)
        print(printable(f"every size is fixed: {reason}"))
    print(printable(f"wrote {options.out}"))
    if find_spec("onnxruntime") is None:
        print("not compared with addback: that needs the package onnxruntime")
        return 0
    return 0 if _agrees(checkpoint, shapes, options.out) else 1


def _agrees(checkpoint: Checkpoint, shapes: Mapping[str, Shape], path: str) -> bool:
    """Run both on random inputs from 0 to 1, and print how far apart each output is."""
    runtime, dtypes = require("onnxruntime", "dev"), checkpoint.dtypes()
    random = np.random.default_rng(0)
    inputs = {name: random.random(shape).astype(dtypes[name]) for name, shape in shapes.items()}
    try:
        session = runtime.InferenceSession(path, providers=["CPUExecutionProvider"])
        results = session.run(None, inputs)
    except Exception as error:  # its errors have no common class
        raise MXNetError(f"ONNX Runtime cannot run {path}: {error}") from error
    outputs = checkpoint.bind(shapes).forward(False, **inputs)
    agrees = True
    for name, output, got in zip(checkpoint.symbol.list_outputs(), outputs, results):
        want = output.asnumpy().astype(np.float64)
        limit = 1e-2 if got.dtype == np.float16 else 1e-3
        limit *= np.abs(want[np.isfinite(want)]).max(initial=0)
        close = got.shape == want.shape and np.allclose(got, want, 0, limit, equal_nan=True)
        verdict = "agrees with addback to" if close else "differs from addback by more than"
        print(printable(f"output {name!r}: ONNX Runtime {verdict} {limit:.2g}"))
        agrees = agrees and close
    return agrees
