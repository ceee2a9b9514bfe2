"""From host data and DLPack capsules to NumPy."""

from __future__ import annotations

import ctypes
from contextlib import suppress
from typing import Any

import numpy as np

from addback.core.errors import BadType, BadValue, out_of_memory
from addback.core.types import Array, DType, Shape, as_writable, check_shape
from addback.ndarray.handle import Handle
from addback.ops.attributes import parser_for
from addback.ops.definitions.shared.integers import fits

_parse_sizes = parser_for(Shape)

DLPACK_CPU = (1, 0)
_VERSIONED = b"dltensor_versioned"
_READ_ONLY = 1  # among a versioned capsule's flags
_READS_VERSIONED = np.lib.NumpyVersion(np.__version__) >= "2.1.0"

# Prototypes of our own, because the attributes of `pythonapi` are shared with other libraries.
_is_named = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)
_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def as_shape(shape: Any) -> Shape:
    try:
        sizes: Shape = _parse_sizes(shape)
    except (TypeError, ValueError, OverflowError):
        raise BadValue(f"shape is {shape!r}, expected an int or a tuple of int") from None
    check_shape(sizes)
    return sizes


def host_array(source: Any, dtype: DType) -> Array:
    """`source` as real numbers. A NumPy array is not copied, so it may keep another dtype."""
    try:
        values = np.asarray(source)
        if values.dtype.kind in "SU" and not isinstance(source, str | bytes):
            values = _from_numerals(values, dtype)
        if values.dtype.kind == "O" and not any(value is None for value in values.flat):
            values = values.astype(dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise BadValue(f"cannot make an array of this {type(source).__name__}: {error}") from None
    except MemoryError as error:
        raise out_of_memory(error) from None
    if values.dtype.kind not in "biuf":
        raise BadType(f"expected real numbers, got a {type(source).__name__} of {values.dtype}")
    if dtype.kind in "iu" and values.size and not isinstance(source, np.ndarray | Handle):
        return _as_integers(source, values, dtype)
    return values


def _from_numerals(texts: Array, dtype: DType) -> Array:
    if dtype.kind in "iu":
        with suppress(ValueError, OverflowError):  # such as "2.5"
            return texts.astype(np.int64)  # a double would round a long id
    return texts.astype(np.float64)


def _as_integers(source: Any, values: Array, dtype: DType) -> Array:
    """Numbers that were written out must fit, whereas an array is cast as `astype` casts it."""
    extremes = values.min().item(), values.max().item()
    if values.dtype.kind == "f" and any(2**53 <= abs(x) <= 2**63 for x in extremes):
        values = np.array(source, object)  # one float among them has rounded the integers
        extremes = values.min(), values.max()
    for number in extremes:
        if not fits(number, dtype):
            raise BadValue(f"a value is {number}, which {dtype} cannot hold")
    return values.astype(dtype, copy=False)


def dlpack_memory(source: Any) -> Array:
    """The writable memory of a DLPack capsule, or of an object that gives one."""
    try:
        capsule = _capsule_of(source) if hasattr(source, "__dlpack__") else source
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise BadValue(f"this {type(source).__name__} cannot share its memory: {error}") from None
    if _is_named(capsule, _VERSIONED):
        if not _READS_VERSIONED:
            raise BadValue("a versioned DLPack capsule needs NumPy 2.1 or newer")
        # Some NumPy versions mark all that they import read-only, so their flag says nothing.
        if _VersionedHeader.from_address(_pointer(capsule, _VERSIONED)).flags & _READ_ONLY:
            raise BadValue("read-only memory cannot be shared; mx.nd.array makes a copy")
    try:
        producer: Any = _Producer(capsule)
        memory = np.from_dlpack(producer)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise BadValue(f"expected an unused DLPack capsule of CPU memory: {error}") from None
    # An unversioned capsule has no flag: producers refuse to make one of read-only memory.
    return as_writable(memory)


def _capsule_of(source: Any) -> Any:
    if _READS_VERSIONED:
        with suppress(TypeError):  # a producer from before DLPack 1.0
            return source.__dlpack__(max_version=(1, 0))
    return source.__dlpack__()


class _VersionedHeader(ctypes.Structure):
    """The start of DLPack's `DLManagedTensorVersioned`."""

    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
    )


class _Producer:
    """Hands a capsule to NumPy, which before 2.1 looks for these methods on the class."""

    def __init__(self, capsule: Any) -> None:
        self._capsule = capsule

    def __dlpack__(self, **_: Any) -> Any:
        return self._capsule

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CPU
