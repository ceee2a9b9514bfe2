"""Arrays that MXNet pickled: their class called with None, and a `.params` entry as the state."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import Any

from addback.core import _native
from addback.core.errors import BadValue, blame
from addback.core.spec import Spec
from addback.ndarray.array import NDArray
from addback.ndarray.assignment import assign_array
from addback.ndarray.params.elements import read_array
from addback.ndarray.params.structure import scan_one


def blank(cls: type[NDArray]) -> NDArray:
    """What `NDArray(None)` gives."""
    array = cls(Spec((0,)))
    vars(array)["_is_blank"] = True
    return array


def restore(array: NDArray, state: Mapping[str, Any]) -> None:
    """Give an array the contents that MXNet pickled."""
    file = io.BytesIO(state["handle"] or b"")
    with blame("a pickled array"):
        loaded = read_array(NDArray, file, scan_one(file))
    if vars(array).pop("_is_blank", False):
        _native.swap_contents(array, loaded)
        if not array._is_numpy:
            array.__class__ = type(loaded)
    elif (array.shape, array.dtype) == (loaded.shape, loaded.dtype):
        assign_array(array, loaded)  # views and executors may hold its memory
    else:
        raise BadValue(
            f"a pickled array has shape {loaded.shape} and dtype {loaded._spec.dtype}, "
            f"expected {array.shape} and {array._spec.dtype}"
        )


# Set from here, because this folder builds on NDArray.
NDArray._blank = classmethod(blank)  # type: ignore[attr-defined]
NDArray.__setstate__ = restore  # type: ignore[attr-defined]
