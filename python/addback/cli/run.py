"""`addback run`."""

from __future__ import annotations

import argparse
import os
import sys
from importlib.machinery import PathFinder
from typing import NoReturn

from addback._support.alias import ALIAS_FOLDER
from addback.core.errors import MXNetError

DESCRIPTION = """Run an unedited script, with `import mxnet` giving addback.
The same holds in the Python processes that the script starts."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-h] [-m] SCRIPT [ARGS ...]"
    parser.add_argument("-m", dest="is_module", action="store_true", help="SCRIPT is a module name")
    parser.add_argument(
        "script", nargs=argparse.PARSER, metavar="SCRIPT", help="the script, then its arguments"
    )


def execute(options: argparse.Namespace) -> NoReturn:
    script = options.script[0]
    if not options.is_module and not os.path.exists(script):
        raise MXNetError(f"{script}: no such file")
    # Python puts this folder ahead of PYTHONPATH.
    folder = os.getcwd() if options.is_module else os.path.dirname(os.path.realpath(script))
    rival = PathFinder.find_spec("mxnet", [folder])
    if rival is not None and rival.origin is not None:
        raise MXNetError(f"`import mxnet` would find {rival.origin} first; move or rename it")
    paths = os.pathsep.join(filter(None, [ALIAS_FOLDER, os.environ.get("PYTHONPATH")]))
    # A new interpreter, so that what the script sets before importing mxnet, such as
    # OMP_NUM_THREADS, takes effect, and its tracebacks, signals and exit status are its own.
    command = [sys.executable, *["-m"] * options.is_module, *options.script]
    os.execve(sys.executable, command, {**os.environ, "PYTHONPATH": paths})
