"""From arrays to Python numbers, NumPy, pickles and DLPack, and from host data to NumPy."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any, Self

import numpy as np

from addback.core.errors import BadType, BadValue, out_of_memory
from addback.core.types import Array, DType, as_writable
from addback.ndarray.handle import Handle

_DLPACK_CPU = (1, 0)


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
            __dlpack__=lambda **_: capsule, __dlpack_device__=lambda: _DLPACK_CPU
        )
        memory = np.from_dlpack(producer)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise BadValue(f"expected an unused DLPack capsule of CPU memory: {error}") from None
    # NumPy marks every unversioned capsule read-only, although only writable memory gets one.
    return as_writable(memory)


class Conversion(Handle):
    def asnumpy(self) -> Array:
        """A copy of the elements, as a C-contiguous NumPy array."""
        try:
            return self._elements().copy()
        except MemoryError as error:
            raise out_of_memory(error) from None

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise BadValue("an NDArray converts to NumPy by a copy; np.from_dlpack shares memory")
        try:
            return np.array(self._elements(), dtype=dtype, order="C")
        except MemoryError as error:
            raise out_of_memory(error) from None

    def asscalar(self) -> Any:
        """The only element, as a NumPy scalar."""
        if self._spec.size != 1:
            raise BadValue(f"an array of shape {self.shape} is not a scalar")
        return self._elements().flat[0]

    def item(self) -> Any:
        """The only element, as a Python number."""
        return self.asscalar().item()

    def __float__(self) -> float:
        return float(self.asscalar())

    def __int__(self) -> int:
        return int(self.asscalar())

    def __bool__(self) -> bool:
        if self._spec.size > 1:
            raise BadValue(f"the truth value of an array of shape {self.shape} is ambiguous")
        return self._spec.size == 1 and bool(self.asscalar())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._copy_of, (self.asnumpy(),)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self._copy_of(self._elements())

    def __dlpack__(self, *, copy: bool | None = None, **options: Any) -> Any:
        memory = self.asnumpy() if copy else self._exported(copy is False)
        # NumPy 1.26 knows `stream` alone, so the defaults of newer consumers are not passed on.
        return memory.__dlpack__(**{k: v for k, v in options.items() if v is not None})

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CPU

    def to_dlpack_for_read(self) -> Any:
        """A DLPack capsule of this array's memory, or of a copy if its layout is blocked."""
        return self._exported(False).__dlpack__()

    def to_dlpack_for_write(self) -> Any:
        """A DLPack capsule through which this array can be changed."""
        return self._exported(True).__dlpack__()
