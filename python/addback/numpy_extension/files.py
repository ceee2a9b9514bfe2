"""Saving and loading `mx.np` arrays, in the format of `.params` files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from addback.core import settings
from addback.core.files import FilePath
from addback.ndarray.params import files
from addback.numpy.arrays import ndarray


def save(file: FilePath, arr: ndarray | Sequence[ndarray] | Mapping[str, ndarray]) -> None:
    """Save an array, a list of arrays or a dict of them by name. A failure leaves the old file."""
    with settings.changed(np_shape=True):  # in NumPy mode, MXNet reads no other files
        files.save(file, arr)


def load(file: FilePath) -> Any:
    """The arrays of a file: a dict if they have names, else a list."""
    found = files.load(file)
    if isinstance(found, dict):
        return {name: x.as_np_ndarray() for name, x in found.items()}
    return [x.as_np_ndarray() for x in found]
