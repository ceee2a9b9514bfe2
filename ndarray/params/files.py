"""Saving and loading MXNet's `.params` files."""

from __future__ import annotations

import io
import struct
from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO

from addback.core import settings
from addback.core.errors import BadType, BadValue, blame
from addback.core.files import FilePath, atomic_write, reading
from addback.core.spec import CSR
from addback.core.types import DTYPES, Shape
from addback.ndarray.array import NDArray
from addback.ndarray.params.elements import read_array
from addback.ndarray.params.structure import FILE_MAGIC, V2, V3, scan

_CPU = 1


def save(fname: FilePath, data: NDArray | Sequence[NDArray] | Mapping[str, NDArray]) -> None:
    """Save an array, a list of arrays or a dict of them by name. A failure leaves the old file."""
    names = [_encoded(name) for name in data] if isinstance(data, Mapping) else []
    arrays = _listed(data)
    # MXNet reads a file in one shape mode, so either every entry has the newer magic or none has.
    np_shape = settings.current.settings.np_shape or any(0 in (x.ndim, x.size) for x in arrays)
    if any(x._spec.is_sparse for x in arrays):  # which MXNet reads only under the older one
        np_shape = any(x.ndim == 0 for x in arrays)
    with atomic_write(fname) as file:
        file.write(struct.pack("<3Q", FILE_MAGIC, 0, len(arrays)))
        for x in arrays:
            _write(file, x, V3 if np_shape else V2)
        file.write(struct.pack("<Q", len(names)))
        file.writelines(struct.pack("<Q", len(name)) + name for name in names)


def load(fname: FilePath) -> list[NDArray] | dict[str, NDArray]:
    """The arrays of a file from any version of MXNet: a dict if they have names, else a list.

    bfloat16 loads as float32, and a "no array" entry as shape (0,).
    """
    with reading(fname) as file:
        return _read(file)


def load_frombuffer(buf: bytes | bytearray | memoryview) -> list[NDArray] | dict[str, NDArray]:
    """As `load`, from the bytes of a file."""
    if not isinstance(buf, bytes | bytearray | memoryview):
        raise BadType(f"load_frombuffer takes bytes, got a {type(buf).__name__}")
    with blame("load_frombuffer"):
        return _read(io.BytesIO(buf))


def _write(file: BinaryIO, array: NDArray, magic: int) -> None:
    def shape(sizes: Shape) -> bytes:
        return struct.pack(f"<i{len(sizes)}q", len(sizes), *sizes)

    spec, indices = array._spec, []
    file.write(struct.pack("<Ii", magic, spec.stype_code))
    if spec.is_sparse:
        entries = array._entries()
        values, indices = entries.values, [entries.keys]
        if spec.stype == CSR:
            indices = [entries.pointers(), entries.coordinates()[1]]
        file.write(shape(values.shape))
    else:
        values = array._elements()
    file.write(shape(spec.shape) + struct.pack("<3i", _CPU, 0, DTYPES.index(spec.dtype)))
    file.writelines(struct.pack("<i", DTYPES.index(x.dtype)) + shape(x.shape) for x in indices)
    file.writelines(x.ravel().data for x in (values, *indices))


def _encoded(name: Any) -> bytes:
    if not isinstance(name, str):
        raise BadType(f"save takes names that are strings, got {name!r}")
    try:
        return name.encode()
    except UnicodeEncodeError:
        raise BadValue(f"save cannot write the name {name!r} in UTF-8") from None


def _listed(data: Any) -> list[NDArray]:
    if not isinstance(data, Mapping | list | tuple):
        data = [data]
    arrays = list(data.values() if isinstance(data, Mapping) else data)
    for x in arrays:
        if not isinstance(x, NDArray):
            raise BadType(
                f"save takes NDArrays, alone or in a list or dict; got a {type(x).__name__}"
            )
    return arrays


def _read(file: BinaryIO) -> list[NDArray] | dict[str, NDArray]:
    entries, names = scan(file)
    arrays = []
    for index, entry in enumerate(entries):
        with blame(f"array {names[index] if names else index!r}"):
            arrays.append(read_array(NDArray, file, entry))
    return dict(zip(names, arrays)) if names else arrays
