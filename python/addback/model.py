"""`mx.model`: checkpoints, each a `PREFIX-symbol.json` and a `PREFIX-EPOCH.params`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from addback.core.errors import MXNetError
from addback.core.files import FilePath, atomic_write
from addback.executor.symbol import Symbol
from addback.executor.symbol_creation import load as load_symbol
from addback.ndarray.array import NDArray
from addback.ndarray.params import load, save

__all__ = ["BatchEndParam", "load_checkpoint", "load_params", "save_checkpoint"]

Params: TypeAlias = dict[str, NDArray]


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
    arrays = {f"arg:{name}": array for name, array in arg_params.items()}
    arrays |= {f"aux:{name}": array for name, array in aux_params.items()}
    if symbol is None:
        save(_params_file(prefix, epoch), arrays)
        return
    with atomic_write(_symbol_file(prefix)) as file:
        file.write(symbol.tojson(remove_amp_cast).encode())
        # A full disk must show before the parameters are replaced.
        file.flush()
        os.fsync(file.fileno())
        save(_params_file(prefix, epoch), arrays)


def load_params(prefix: FilePath, epoch: int) -> tuple[Params, Params]:
    """A checkpoint's arguments and auxiliary states, by name."""
    path = _params_file(prefix, epoch)
    arrays = load(path) or {}
    if not isinstance(arrays, dict):
        raise MXNetError(f"{path}: not a checkpoint, because its arrays have no names")
    groups: dict[str, Params] = {"arg:": {}, "aux:": {}}
    for key, array in arrays.items():
        if key[:4] not in groups:
            raise MXNetError(f"{path}: {key!r} starts with neither 'arg:' nor 'aux:'")
        groups[key[:4]][key[4:]] = array
    return groups["arg:"], groups["aux:"]


def load_checkpoint(prefix: FilePath, epoch: int) -> tuple[Symbol, Params, Params]:
    """A checkpoint's graph, arguments and auxiliary states."""
    return load_symbol(_symbol_file(prefix)), *load_params(prefix, epoch)


def _symbol_file(prefix: FilePath) -> str:
    return f"{os.fsdecode(prefix)}-symbol.json"


def _params_file(prefix: FilePath, epoch: int) -> str:
    return f"{os.fsdecode(prefix)}-{int(epoch):04d}.params"
