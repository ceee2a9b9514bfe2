"""`addback run`."""

from __future__ import annotations

import argparse
import os
import sys
from importlib.machinery import PathFinder
from typing import NoReturn

from addback._support.alias import ALIAS_FOLDER, STARTUP_FOLDER
from addback.core.context import GPU_AS_CPU
from addback.core.errors import MXNetError

DESCRIPTION = """Run an unedited script, with `import mxnet` giving addback.
NumPy gets back the names that it has removed, such as np.float.
The same holds in the Python processes that the script starts."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-h] [--gpu-as-cpu] [-m] SCRIPT [ARGS ...]"
    parser.add_argument(
        "--gpu-as-cpu", action="store_true", help="let the CPU stand in for mx.gpu()"
    )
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
    paths = filter(None, [ALIAS_FOLDER, STARTUP_FOLDER, os.environ.get("PYTHONPATH")])
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(paths)}
    if options.gpu_as_cpu:
        environment[GPU_AS_CPU] = "1"
    # A new interpreter, so that what the script sets before importing mxnet, such as
    # OMP_NUM_THREADS, takes effect, and its tracebacks, signals and exit status are its own.
    command = [sys.executable, *["-m"] * options.is_module, *options.script]
    os.execve(sys.executable, command, environment)
