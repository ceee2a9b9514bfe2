"""The arguments that several commands take."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Sequence

from addback.core.errors import MXNetError
from addback.core.types import Shape
from addback.ops.attributes import parser_for

_parse_sizes = parser_for(Shape)


def add_checkpoint(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "prefix",
        metavar="PREFIX",
        help="the checkpoint PREFIX-symbol.json and PREFIX-EPOCH.params, or either of these files",
    )
    parser.add_argument("--epoch", type=int, help="default: that of the file, or the latest")


def prefix_and_epoch(options: argparse.Namespace) -> tuple[str, int | None]:
    """What the arguments of `add_checkpoint` name."""
    text, epoch = options.prefix, options.epoch
    if found := re.fullmatch(r"(.*)-([0-9]{4,})\.params", text):
        if epoch not in (None, int(found[2])):
            raise MXNetError(f"--epoch is {epoch}, but {text} is of epoch {int(found[2])}")
        return found[1], int(found[2])
    prefix = text.removesuffix("-symbol.json")
    if prefix.endswith((".params", ".json")) and not os.path.exists(f"{prefix}-symbol.json"):
        raise MXNetError(
            f"{text} is not named like a checkpoint's files; rename them to PREFIX-symbol.json "
            "and PREFIX-0000.params"
        )
    return prefix, epoch


def add_shapes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--shape",
        metavar="NAME=SIZES",
        type=_named_shape,
        action="append",
        default=[],
        help="an input's shape, such as data=1,3,224,224; repeat it for each input",
    )


def shapes_by_name(pairs: Sequence[tuple[str, Shape]]) -> dict[str, Shape]:
    shapes: dict[str, Shape] = {}
    for name, shape in pairs:
        if shapes.setdefault(name, shape) != shape:
            raise MXNetError(f"--shape gives two shapes for {name!r}")
    return shapes


def sizes(text: str) -> Shape:
    try:
        shape: Shape = _parse_sizes(text)
    except (ValueError, OverflowError):
        shape = ()
    if not shape or min(shape) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not positive sizes with commas between")
    return shape


def _named_shape(text: str) -> tuple[str, Shape]:
    name, _, shape = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form data=1,3,224,224")
    return name, sizes(shape)
