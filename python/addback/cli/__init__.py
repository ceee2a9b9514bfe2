"""The `addback` command."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from typing import NoReturn

from addback._support.printing import printable
from addback.cli import check, export, plan, predict, quantize, run
from addback.core.errors import MXNetError

__all__ = ["main"]

_COMMANDS = {
    "run": run,
    "check": check,
    "plan": plan,
    "predict": predict,
    "quantize": quantize,
    "export": export,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {printable(message)} (see `{self.prog} --help`)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    parser = _Parser(
        prog="addback", description="Run MXNet's scripts and checkpoints.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"addback {version('addback')}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, module in _COMMANDS.items():
        about = module.DESCRIPTION
        module.add_arguments(
            commands.add_parser(
                name, help=about.splitlines()[0], description=about, allow_abbrev=False
            )
        )
    options = parser.parse_args(argv)
    try:
        status: int = _COMMANDS[options.command].execute(options)
        sys.stdout.flush()
    except (MXNetError, MemoryError) as error:
        print(f"addback {options.command}: {printable(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # As in `addback plan ... | head`. Python flushes again at exit, which would fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status
