"""`.params` files whose names tell arguments (`arg:`) from auxiliary states (`aux:`)."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TypeAlias

from addback.core.errors import MXNetError
from addback.core.files import FilePath
from addback.ndarray.array import NDArray
from addback.ndarray.params.files import load, save

Params: TypeAlias = dict[str, NDArray]


def save_tagged(path: FilePath, args: Mapping[str, NDArray], aux: Mapping[str, NDArray]) -> None:
    arrays = {f"arg:{name}": array for name, array in args.items()}
    save(path, arrays | {f"aux:{name}": array for name, array in aux.items()})


def load_tagged(path: FilePath) -> tuple[Params, Params]:
    """The arguments and the auxiliary states, by name."""
    arrays = load(path) or {}
    name = os.fsdecode(path)
    if not isinstance(arrays, dict):
        raise MXNetError(f"{name}: not a checkpoint, because its arrays have no names")
    groups: dict[str, Params] = {"arg:": {}, "aux:": {}}
    for key, array in arrays.items():
        if key[:4] not in groups:
            raise MXNetError(f"{name}: {key!r} starts with neither 'arg:' nor 'aux:'")
        groups[key[:4]][key[4:]] = array
    return groups["arg:"], groups["aux:"]


def untagged(key: str) -> str:
    return key[4:] if key.startswith(("arg:", "aux:")) else key
