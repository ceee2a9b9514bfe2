"""Nested optimizer states as an `.npz` file, which unlike a pickle cannot run code.

The entry "tree" is JSON. In it a container is {"tuple" | "list" | "dict": items}, and an array is
{"ndarray" | "numpy": the name of its entry}. A sparse array is
{"row_sparse" | "csr": [its shape, the entry of its keys, that of its values]}.
"""

from __future__ import annotations

import io
import json
from typing import Any, Literal

import numpy as np

from addback.core.entries import Entries, key_form
from addback.core.errors import BadType, BadValue
from addback.core.types import Array
from addback.ndarray import NDArray, array

_PICKLE_START, _ZIP_START = b"\x80", b"PK"


def dumps(value: Any) -> bytes:
    arrays: dict[str, Any] = {}
    tree = json.dumps(_encode(value, arrays))
    file = io.BytesIO()
    np.savez(file, tree=np.array(tree.encode()), **arrays)
    return file.getvalue()


def loads(data: bytes) -> Any:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise BadType(f"optimizer states are bytes, got a {type(data).__name__}")
    if data[:1] == _PICKLE_START:
        raise BadValue(
            "these optimizer states are a pickle, as MXNet writes them, and loading one could run "
            "any code; resume from the parameters alone"
        )
    if data[:2] != _ZIP_START:
        raise BadValue("these bytes are not optimizer states: expected an .npz file")
    try:
        arrays = _read_arrays(data)
        return _decode(json.loads(arrays["tree"].item()), arrays)
    except Exception as error:  # zipfile, NumPy and json each have several kinds for damage
        raise BadValue(f"the optimizer states are damaged: {error}") from None


def _read_arrays(data: bytes) -> dict[str, Array]:
    """Unlike `np.load`, this allocates nothing on the word of a header alone."""
    import zipfile  # slow to import, and seldom needed

    arrays = {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        is_compressed = any(member.compress_type != zipfile.ZIP_STORED for member in members)
        if is_compressed or sum(member.compress_size for member in members) > len(data):
            raise ValueError("the entries are compressed, or larger than the file")
        for member in members:
            file = io.BytesIO(archive.read(member))
            np.lib.format.read_magic(file)
            shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(file)
            values = np.frombuffer(bytearray(file.read()), dtype)
            order: Literal["C", "F"] = "F" if is_fortran else "C"
            arrays[member.filename.removesuffix(".npy")] = values.reshape(shape, order=order)
    return arrays


def _encode(value: Any, arrays: dict[str, Array]) -> Any:
    match value:
        case None | int() | float() | str():
            return value
        case np.integer() | np.floating() | np.bool_():
            return value.item()
        case tuple() | list():
            kind = "tuple" if isinstance(value, tuple) else "list"
            return {kind: [_encode(item, arrays) for item in value]}
        case dict():
            return {"dict": [[_encode(k, arrays), _encode(v, arrays)] for k, v in value.items()]}
        case NDArray() if value._spec.is_sparse:
            names = str(len(arrays)), str(len(arrays) + 1)
            _, _, arrays[names[0]], arrays[names[1]] = value._entries()
            return {value.stype: [value.shape, *names]}
        case NDArray() | np.ndarray() if np.dtype(value.dtype).kind in "biuf":
            name = str(len(arrays))
            arrays[name] = np.asarray(value)
            return {"ndarray" if isinstance(value, NDArray) else "numpy": name}
    raise BadType(
        f"an optimizer state holds a {type(value).__name__}, which cannot be saved; "
        "use arrays, numbers, strings and None, in tuples, lists and dicts"
    )


def _decode(tree: Any, arrays: dict[str, Array]) -> Any:
    """Each array is used once, so the result is no larger than the file."""
    match tree:
        case None | int() | float() | str():
            return tree
        case {"tuple": items}:
            return tuple(_decode(item, arrays) for item in items)
        case {"list": items}:
            return [_decode(item, arrays) for item in items]
        case {"dict": pairs}:
            return {_decode(k, arrays): _decode(v, arrays) for k, v in pairs}
        case {"numpy": name}:
            return arrays.pop(name)
        case {"ndarray": name}:
            values = arrays.pop(name)
            return array(values, dtype=values.dtype)
        case {"row_sparse": [shape, keys, values]} | {"csr": [shape, keys, values]}:
            (stype,) = tree
            return _sparse(Entries(tuple(shape), stype, arrays.pop(keys), arrays.pop(values)))
    raise ValueError("the tree has an unknown kind of entry")


def _sparse(entries: Entries) -> NDArray:
    shape, stype, keys, values = entries
    is_shape = all(type(size) is int and size >= 0 for size in shape)
    fits = keys.ndim == 1 and values.shape == keys.shape + key_form(shape, stype)[1]
    if not is_shape or not fits or keys.dtype != np.int64:
        raise ValueError(f"the parts of a {stype} array do not fit its shape {shape}")
    return NDArray._of_entries(entries.checked())
