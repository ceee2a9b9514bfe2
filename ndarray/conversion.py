"""From host data and DLPack capsules to NumPy."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import numpy as np

from addback.core.errors import BadType, BadValue, out_of_memory
from addback.core.types import Array, DType, as_writable

DLPACK_CPU = (1, 0)


def host_array(source: Any, dtype: DType) -> Array:
    """`source` as real numbers. A NumPy array is not copied, so it may keep another dtype."""
    try:
        values = np.asarray(source)
        if values.dtype.kind == "O" and not any(value is None for value in values.flat):
            values = values.astype(dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise BadValue(f"cannot make an array of this {type(source).__name__}: {error}") from None
    except MemoryError as error:
        raise out_of_memory(error) from None
    if values.dtype.kind not in "biuf":
        raise BadType(f"expected real numbers, got a {type(source).__name__} of {values.dtype}")
    return values


def dlpack_memory(source: Any) -> Array:
    """The writable memory of a DLPack capsule, or of an object that gives one."""
    try:
        capsule = source.__dlpack__() if hasattr(source, "__dlpack__") else source
        producer: Any = SimpleNamespace(
            __dlpack__=lambda **_: capsule, __dlpack_device__=lambda: DLPACK_CPU
        )
        memory = np.from_dlpack(producer)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise BadValue(f"expected an unused DLPack capsule of CPU memory: {error}") from None
    # NumPy marks every unversioned capsule read-only, although only writable memory gets one.
    return as_writable(memory)
