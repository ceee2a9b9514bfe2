"""Nested optimizer states as an `.npz` file, which unlike a pickle cannot run code.

The entry "tree" is JSON. In it a container is {"tuple" | "list" | "dict": items}, and an array is
{"ndarray" | "numpy": the name of its entry}.
"""

from __future__ import annotations

import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from addback.core.types import Array
from addback.ndarray import NDArray, array
from addback.ndarray.errors import BadType, BadValue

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
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            return _decode(json.loads(arrays["tree"].item()), arrays)
    except Exception as error:  # zipfile, NumPy and json each have several kinds for damage
        raise BadValue(f"the optimizer states are damaged: {error}") from None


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
        case NDArray() | np.ndarray() if np.dtype(value.dtype).kind in "biuf":
            name = str(len(arrays))
            arrays[name] = np.asarray(value)
            return {"ndarray" if isinstance(value, NDArray) else "numpy": name}
    raise BadType(
        f"an optimizer state holds a {type(value).__name__}, which cannot be saved; "
        "use arrays, numbers, strings and None, in tuples, lists and dicts"
    )


def _decode(tree: Any, arrays: Mapping[str, Array]) -> Any:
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
            return arrays[name]
        case {"ndarray": name}:
            values = arrays[name]
            return array(values, dtype=values.dtype)
    raise ValueError("the tree has an unknown kind of entry")
