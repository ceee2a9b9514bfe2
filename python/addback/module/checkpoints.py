"""Checkpoints, each a `PREFIX-symbol.json` and a `PREFIX-EPOCH.params`."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Mapping

from addback._formats.parameter_files import Params, load_tagged, save_tagged
from addback._support.distributed.job import is_follower
from addback.core.files import FilePath, atomic_write
from addback.executor.symbol.creation import load as load_symbol
from addback.executor.symbol.symbol import Symbol
from addback.ndarray.array import NDArray


def save_checkpoint(
    prefix: FilePath,
    epoch: int,
    symbol: Symbol | None,
    arg_params: Mapping[str, NDArray],
    aux_params: Mapping[str, NDArray],
    remove_amp_cast: bool = True,
) -> None:
    """Save the graph, if there is one, and the parameters.

    Neither file is replaced unless both were written whole. Of several ranks, only rank 0 writes.
    """
    if is_follower():
        return
    if symbol is None:
        save_tagged(params_file(prefix, epoch), arg_params, aux_params)
        return
    with atomic_write(symbol_file(prefix)) as file:
        file.write(symbol.tojson(remove_amp_cast).encode())
        # A full disk must show before the parameters are replaced.
        file.flush()
        os.fsync(file.fileno())
        save_tagged(params_file(prefix, epoch), arg_params, aux_params)


def load_params(prefix: FilePath, epoch: int) -> tuple[Params, Params]:
    """A checkpoint's arguments and auxiliary states, by name."""
    return load_tagged(params_file(prefix, epoch))


def load_checkpoint(prefix: FilePath, epoch: int) -> tuple[Symbol, Params, Params]:
    """A checkpoint's graph, arguments and auxiliary states."""
    return load_symbol(symbol_file(prefix)), *load_params(prefix, epoch)


def saved_epochs(prefix: FilePath) -> list[int]:
    folder, stem = os.path.split(os.fsdecode(prefix))
    pattern = re.compile(rf"{re.escape(stem)}-([0-9]{{4,}})\.params")
    names = glob.glob("*.params", root_dir=folder or None, include_hidden=True)
    return [int(match[1]) for match in map(pattern.fullmatch, names) if match]


def latest_epoch(prefix: FilePath, optimizer_states: bool = False) -> int | None:
    """The last epoch whose parameters were saved, and if asked its optimizer states; or None."""
    epochs = saved_epochs(prefix)
    whole = (n for n in epochs if not optimizer_states or os.path.exists(states_file(prefix, n)))
    return max(whole, default=None)


def states_file(prefix: FilePath, epoch: int) -> str:
    return f"{os.fsdecode(prefix)}-{int(epoch):04d}.states"


def symbol_file(prefix: FilePath) -> str:
    return f"{os.fsdecode(prefix)}-symbol.json"


def params_file(prefix: FilePath, epoch: int) -> str:
    return f"{os.fsdecode(prefix)}-{int(epoch):04d}.params"
