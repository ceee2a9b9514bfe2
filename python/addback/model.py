"""`mx.model`: checkpoints, each a `PREFIX-symbol.json` and a `PREFIX-EPOCH.params`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from addback.core.files import FilePath, atomic_write
from addback.executor.symbol import Symbol
from addback.executor.symbol_creation import load as load_symbol
from addback.ndarray.array import NDArray
from addback.parameter_files import Params, load_tagged, save_tagged

__all__ = ["BatchEndParam", "load_checkpoint", "load_params", "save_checkpoint"]


class BatchEndParam(NamedTuple):
    """What a callback is told after each batch."""

    epoch: int
    nbatch: int
    eval_metric: Any
    locals: dict[str, Any] | None


def save_checkpoint(
    prefix: FilePath,
    epoch: int,
    symbol: Symbol | None,
    arg_params: Mapping[str, NDArray],
    aux_params: Mapping[str, NDArray],
    remove_amp_cast: bool = True,
) -> None:
    """Save the graph, if there is one, and the parameters.

    Neither file is replaced unless both were written whole.
    """
    if symbol is None:
        save_tagged(_params_file(prefix, epoch), arg_params, aux_params)
        return
    with atomic_write(_symbol_file(prefix)) as file:
        file.write(symbol.tojson(remove_amp_cast).encode())
        # A full disk must show before the parameters are replaced.
        file.flush()
        os.fsync(file.fileno())
        save_tagged(_params_file(prefix, epoch), arg_params, aux_params)


def load_params(prefix: FilePath, epoch: int) -> tuple[Params, Params]:
    """A checkpoint's arguments and auxiliary states, by name."""
    return load_tagged(_params_file(prefix, epoch))


def load_checkpoint(prefix: FilePath, epoch: int) -> tuple[Symbol, Params, Params]:
    """A checkpoint's graph, arguments and auxiliary states."""
    return load_symbol(_symbol_file(prefix)), *load_params(prefix, epoch)


def _symbol_file(prefix: FilePath) -> str:
    return f"{os.fsdecode(prefix)}-symbol.json"


def _params_file(prefix: FilePath, epoch: int) -> str:
    return f"{os.fsdecode(prefix)}-{int(epoch):04d}.params"
